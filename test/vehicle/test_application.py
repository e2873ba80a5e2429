"""What an application can count on: timers, the order of its callbacks, and its records."""

import textwrap

import pytest

from support import write


@pytest.fixture
def drive(simulate, tmp_path):
    """Runs the body of a class in each of two cars, for a second."""

    def drive(body, status="completed", **changes):
        head = "from colossumo_ros import Application\n\nclass Mine(Application):\n"
        file = write(tmp_path / "mine.py", head + textwrap.indent(textwrap.dedent(body), "    "))
        usual = {"time": 1, "platoons.p.size": 2, "platoons.p.application": str(file)}
        return simulate("freeway", usual | changes, status)

    return drive


def times(results, event):
    return [row["time"] for row in results.events(event, vehicle="p.1")]


def test_timers_keep_their_intervals_between_steps(drive):
    results = drive(
        """
        def on_start(self):
            self.every(0.025, lambda: self.record("often"))
            self.every(0.001, lambda: self.record("too_often"))
            timer = self.every(0.2, lambda: self.record("offset"), offset=0.1)
            self.after(0.6, timer.cancel)
            self.after(0.07, lambda: self.record("once"))
        """
    )
    assert times(results, "often")[:4] == [0.01, 0.035, 0.06, 0.085]
    assert (len(times(results, "often")), len(times(results, "too_often"))) == (40, 991)
    assert times(results, "offset") == [0.11, 0.31, 0.51]
    assert times(results, "once") == [0.08]


def test_a_packet_takes_a_step_and_comes_before_that_steps_timers(drive):
    results = drive(
        """
        def on_start(self):
            self.v2x.broadcast("hello", {"from": self.vehicle.id})
            self.after(0.01, lambda: self.record("timer"))

        def on_message(self, message):
            self.record("message", sent=message.timestamp, **message.content)

        def on_stop(self):
            self.record("stop")
        """
    )
    events = [(row["time"], row["event"]) for row in results.rows("events", vehicle="p.1")]
    assert events == [("0.02", "message"), ("0.02", "timer"), ("1.0", "stop")]
    (message,) = results.events("message", vehicle="p.1")
    assert (message["sent"], message["from"]) == (0.01, "p.0")


def test_each_car_has_a_random_stream_of_its_own_that_follows_the_seed(drive):
    body = """
        def on_start(self):
            self.record("drew", number=self.random.random())
        """
    first, again, other = (
        [row["number"] for row in drive(body, seed=seed).events("drew")] for seed in (1, 1, 2)
    )
    assert first == again
    assert len({*first, *other}) == 4


def test_a_metric_is_the_mean_of_each_cars_last_value(drive):
    results = drive(
        """
        def on_start(self):
            self.metric("place", 100)
            self.after(0.5, lambda: self.metric("place", int(self.vehicle.id[-1])))
        """
    )
    assert results.summary["metrics"] == {"place": 0.5}


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("self.every(0.1, self.on_stop())", "a timer needs a function"),
        ("self.after(0, self.on_start)", "time cannot pass"),
        ("while True: self.after(9, print)", "more than 10000 timers"),
        ("while True: self.v2x.broadcast('flood', 1)", "1000 packets at once"),
        ("while True: self.record('flood')", "10000 commands, records and listens at once"),
        ("while True: self.vehicle.release()", "10000 commands, records and listens at once"),
        ("self.v2x.broadcast('large', 'x' * 60_000)", "the limit is 60000"),
        ("self.v2x.broadcast('odd', self)", "a Mine cannot be written as JSON"),
        ("raise SystemExit", "SystemExit"),
    ],
)
def test_a_runaway_application_fails_the_run_with_the_cause(drive, line, message):
    error = drive(f"def on_start(self):\n    {line}", "failed").summary["error"]
    assert "the application of p.0 failed at 0.01 s" in error
    assert message in error


@pytest.mark.parametrize(
    ("line", "message"),
    [
        (r"self.v2x.listen('go\0')", "a message type is a text with no NUL"),
        (r"self.v2x.broadcast('go\0', 1)", "a message type is a text with no NUL"),
        (r"self.v2x.send('p.1\0', 'go', 1)", "a recipient is a text with no NUL"),
        ("self.v2x.listen('go', [None])", "a sender's id is a text"),
        (r"self.record('go\0')", "an event's name is a text with no NUL"),
        (r"self.metric('go\0', 1)", "a metric's name is a text with no NUL"),
        (r"self.record('go\udc80')", "surrogates not allowed"),
        (r"raise OSError('no\0such\udc80file')", r"no\0such\udc80file"),
    ],
)
def test_text_that_ros_would_cut_fails_the_run_with_the_cause(drive, line, message):
    error = drive(f"def on_start(self):\n    {line}", "failed").summary["error"]
    assert "the application of p.0 failed at 0.01 s" in error
    assert message in error


def test_an_enum_as_a_message_type_travels_as_its_text(drive):
    results = drive(
        """
        import enum
        Type = enum.Enum("Type", {"HELLO": "hello"}, type=str)

        def on_start(self):
            self.v2x.listen(self.Type.HELLO)
            self.v2x.broadcast(self.Type.HELLO, 1)

        def on_message(self, message):
            self.record(type(message.message_type).__name__)
        """
    )
    assert [row["type"] for row in results.rows("packets")] == ["hello"] * 2
    assert times(results, "str") == [0.02]


def test_a_file_that_an_application_leaves_open_keeps_what_was_written(run, tmp_path):
    code = """
        from colossumo_ros import Application

        class Careless(Application):
            def on_start(self):
                self.log = open(f"{self.vehicle.id}.txt", "w")
                self.log.write("kept")
                self.every(1, self.on_stop)
    """
    application = f"platoons.p.application={write(tmp_path / 'careless.py', code)}"
    run("freeway", "--no-ros", "--time", 1, "--set", application)
    assert (tmp_path / "p.0.txt").read_text() == "kept"
