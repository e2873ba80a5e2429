"""Memory over a simulated hour on the ROS graph, with equipped cars coming and going."""

from pathlib import Path

from meter import family, run_on

from colossumo_ros.scenario.loading import build_scenario
from colossumo_ros.simulation.run import Attachment

SCENARIO = {
    "sumo": {"network": "country_road.net.xml", "step": 0.1},
    "time": 3600,
    "traffic": {"cars": {"per_hour": 900, "application": "perception"}},
    "v2x": {"model": "range", "communication_range": 150},
}


class Gauge(Attachment):
    def on_step(self, run):
        simulation = run.simulation
        if simulation.step % 3000 == 0:
            sizes = " + ".join(f"{each.memory_info().rss / 1e6:.1f}" for each in family())
            cars = len(simulation.view.cars)
            print(f"{simulation.time / 60:3.0f} min, {cars:3} cars: {sizes} MB", flush=True)


if __name__ == "__main__":
    scenarios = Path(__file__).resolve().parents[2] / "scenarios"
    summary = run_on("graph", build_scenario(SCENARIO, scenarios, {}), Gauge())
    figures = summary.figures
    print(f"{figures['vehicles']} vehicles came, and sent {figures['packets_sent']} packets")
