"""Brokers that go away, and brokers that ask who we are."""

import argparse
import contextlib
import itertools
import socket
import subprocess
import sys
import time

import psutil
import pytest

from colossumo_ros.cli.broker_flags import add_broker_flags, broker_from
from colossumo_ros.colosseum.protocol.connection import Broker, Connection
from colossumo_ros.colosseum.protocol.limits import Drops
from colossumo_ros.colosseum.rehearsal.mosquitto import (
    find_mosquitto,
    free_port,
    is_listening,
    local_broker,
)
from colossumo_ros.colosseum.relay.relay import Relay, RelaySettings
from colossumo_ros.core.errors import InputError, RunError
from colossumo_ros.scenario.loading import load_scenario
from colossumo_ros.simulation.options import Options
from colossumo_ros.simulation.run import Attachment
from colossumo_ros.system.interrupts import uninterrupted
from plain_mqtt import PlainClient
from support import wait_until, write


def test_a_run_and_its_agents_wait_for_a_restarted_broker(relayed, start):
    with local_broker() as broker:
        run = relayed("freeway", {"time": 2, "platoons.p.size": 2}, broker=broker)
        for node in (0, 1):
            start("node", "--port", broker.port, "--listen", "127.0.0.1:0", "--colosseumid", node)
        client = PlainClient(broker.port)
        run.wait_for_agents(2)
        client.signal("start")
        client.wait_for_time(0.3)
    run.wait_until(lambda: run.relay.watch.holding)
    held_at = run.run.simulation.time
    time.sleep(0.5)
    assert run.run.simulation.time == held_at
    with local_broker(broker.port):
        results = run.finish()
        client.close()
    summary = results.summary
    assert summary["colosseum"]["broker_outages"] >= 1
    assert results.events("broker_back")[0]["after"] >= 0.5
    assert any("lost the broker" in warning for warning in summary["warnings"])
    assert (
        float(results.rows("vehicles", vehicle="p.1")[-1]["leader_age"]) < 2 - held_at
    )  # fed again
    assert len(results.events("node_started")) == 2  # the applications went on, and not afresh


def test_a_broker_that_stays_away_fails_the_run(relayed):
    with local_broker() as broker:
        run = relayed("freeway", broker=broker, patience=0.5)
    error = run.finish("failed").summary["error"]
    reason = error.removeprefix(f"the broker at {broker} was away for 0.5 s: ")
    assert reason in ("Connection refused", "it closed the connection")  # if too busy to redial


def test_a_broker_that_hangs_is_noticed(broker, relayed, monkeypatch):
    monkeypatch.setattr("colossumo_ros.colosseum.relay.presence._ECHO_SECONDS", 0.5)
    run = relayed("freeway", test=True, patience=0.5)
    (mosquitto,) = [child for child in psutil.Process().children() if child.name() == "mosquitto"]
    mosquitto.suspend()
    try:
        assert "it does not answer" in run.finish("failed").summary["error"]
    finally:
        mosquitto.resume()


def connect(*flags):
    parser = argparse.ArgumentParser()
    add_broker_flags(parser, "")
    broker = broker_from(parser.parse_args([str(flag) for flag in flags]))
    heard = []
    connection = Connection(broker, ["t"], lambda _, payload: heard.append(payload), Drops(print))
    connection.open()
    for payload in (b"x" * 100_000, b"y", b"z"):
        connection.publish("t", payload)
    connection.poll_until(lambda: len(heard) == 3, 30)
    connection.close()
    return [len(payload) for payload in heard]


def test_password_and_tls(tmp_path, monkeypatch):
    subject = "-subj /CN=broker -addext subjectAltName=IP:127.0.0.1"
    key = "-newkey ec -pkeyopt ec_paramgen_curve:prime256v1 -nodes -keyout key.pem"
    for command in (
        f"openssl req -x509 {key} {subject} -out cert.pem",
        "mosquitto_passwd -b -c users ada s3cret",
    ):
        subprocess.run(command.split(), check=True, capture_output=True)
    files = {
        "certfile": "cert.pem",
        "cafile": "cert.pem",
        "keyfile": "key.pem",
        "password_file": "users",
    }
    settings = "\n".join(f"{option} {tmp_path / file}" for option, file in files.items())
    (tmp_path / "password").write_text("s3cret\r\n", encoding="utf-8-sig", newline="")
    with local_broker(settings=settings) as broker:
        plain = ["--broker", "127.0.0.1", "--port", broker.port, "--username", "ada"]
        secure = [*plain, "--ca-file", "cert.pem"]
        assert connect(*secure, "--password-file", "password") == [100_000, 1, 1]
        monkeypatch.setenv("COLOSSUMO_PASSWORD", "s3cret")
        assert connect(*secure) == [100_000, 1, 1]
        for flags, complaint in [
            ([*plain, "--tls"], "certificate verify failed"),
            ([*secure, "--broker", "localhost"], "not valid for 'localhost'"),
            (plain, "does it need --tls"),
            ([*secure, "--username", "bob"], "check the user name and password"),
            ([*plain, "--ca-file", "users"], "cannot read certificates"),
        ]:
            with pytest.raises(InputError, match=complaint) as refusal:
                connect(*flags)
            assert "s3cret" not in str(refusal.value)


def test_no_broker_is_one_clear_error():
    with pytest.raises(InputError, match=r"broker at 127\.0\.0\.1:\d+: Connection refused"):
        connect("--broker", "127.0.0.1", "--port", free_port())
    with pytest.raises(InputError, match="give the port with --port"):
        connect("--broker", "127.0.0.1:1883")
    assert "s3cret" not in repr(Broker("host", password="s3cret"))


def test_a_connection_that_broke_during_a_slow_start_is_mended_first(folders):
    class Restart(Attachment):
        def on_start(self, run):
            brokers.close()
            brokers.enter_context(local_broker(broker.port))
            self.client = brokers.enter_context(contextlib.closing(PlainClient(broker.port)))

    with contextlib.ExitStack() as brokers:
        broker, restart = brokers.enter_context(local_broker()), Restart()
        scenario = load_scenario("freeway", {"time": 0.1})
        relay = Relay(scenario, RelaySettings(broker, test=True))
        assert relay.run(scenario, Options(out=next(folders)), [restart]).status == "completed"
        assert len(wait_until(lambda: restart.client.contents("new_vehicle"))) == 4


@pytest.mark.timeout(60)
def test_ctrl_c_at_any_call_is_neither_lost_nor_leaves_a_lock_held(broker):
    def interrupt_at_the_last(_frame, event, _argument):
        # Python runs a signal's handler as a function begins, and after a call into C.
        if event in ("call", "c_return") and next(countdown) == 0:
            uninterrupted.interrupt()

    def publish_and_lose_the_broker():
        sys.setprofile(interrupt_at_the_last)
        connection.publish("topic", b"")
        connection._client.socket().shutdown(socket.SHUT_RD)
        while True:
            connection.poll(0)

    for calls in range(350):
        countdown = itertools.count(calls, -1)
        connection = Connection(broker, ["nothing"], print, Drops(print))
        connection.open()
        try:
            with pytest.raises(KeyboardInterrupt):
                publish_and_lose_the_broker()
        finally:
            sys.setprofile(None)
        connection.close()


def test_a_mosquitto_that_may_not_read_our_file_runs_without_it(tmp_path, monkeypatch, capsys):
    """The real one is given a path that it cannot open, as it would be under AppArmor."""
    script = (
        f'#!/bin/sh\n[ "$1" = -c ] && set -- -c {tmp_path}/denied\nexec {find_mosquitto()} "$@"'
    )
    write(tmp_path / "mosquitto", script).chmod(0o755)
    monkeypatch.setenv("PATH", str(tmp_path))
    with local_broker() as broker:
        assert is_listening(broker.port)
    assert "AppArmor" in capsys.readouterr().err
    assert not is_listening(broker.port)
    refused = pytest.raises(RunError, match="Unable to open config file")
    with refused, local_broker(settings="allow_anonymous false"):
        pass
