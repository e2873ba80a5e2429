from itertools import pairwise


def test_the_station_sets_the_order_and_the_radio_matters(simulate):
    results = simulate("on_ramp", {"time": 100})
    slots = {event["car"]: event["slot"] for event in results.events("slot")}
    merged = {}
    for row in results.rows("vehicles", edge="4054057"):
        merged.setdefault(row["vehicle"], float(row["time"]))
    assert len(merged) > 25
    assert {car.partition(".")[0] for car in merged} == {"motorway", "ramp"}
    assert list(merged) == sorted(merged, key=slots.get)
    assert min(later - time for time, later in pairwise(merged.values())) > 1
    summary = results.summary
    assert (summary["collisions"], summary["metrics"]["had_slot"]) == (0, 1)
    assert summary["metrics"]["slot_error"] < 0.3

    silent = simulate("on_ramp", {"time": 100, "v2x.message_loss_rate": 1}).summary
    assert (silent["metrics"]["had_slot"], "slot_error" in silent["metrics"]) == (0, False)
    assert silent["time_loss"] < summary["time_loss"]  # the price of the order
