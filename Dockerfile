# The bridge with SUMO, ROS 2 and mosquitto. ROS 2's wheels are for x86-64 alone, so an image
# built for Arm runs without the graph.
FROM python:3.11-slim-bookworm

# ./colossumo installs what it needs itself. These are for a broker, and for sumo-gui's drawing.
RUN apt-get update \
    && apt-get install -y --no-install-recommends mosquitto libgl1-mesa-dri libglu1-mesa \
    && rm -rf /var/lib/apt/lists/*

COPY . /opt/colossumo
# The container runs as the user who owns the results folder. That user can install nothing, so the
# set-up is that of `testbed`, which needs the most. The user must also be able to read the
# checkout, whatever its umask was.
RUN /opt/colossumo/colossumo testbed --help \
    && rm -rf /var/lib/apt/lists/* /root/.cache \
    && chmod -R a+rX /opt/colossumo

ENV HOME=/tmp PYTHONPYCACHEPREFIX=/tmp/pycache
WORKDIR /data
ENTRYPOINT ["/opt/colossumo/colossumo"]
CMD ["--help"]
