# Needs Compose 2.20 or later. On macOS and Arm the image runs under emulation.
#
#   export USER_ID=$(id -u) GROUP_ID=$(id -g)
#   docker compose build bridge
#   docker compose run --rm bridge testbed freeway                  # a rehearsal
#   docker compose --profile broker up --exit-code-from bridge      # with its own broker
#   BROKER=192.0.2.1 FLAGS="--nodes nodes.yaml" docker compose up   # with an outside one
#
# The last two wait for the start signal. Results land in the checkout's results/. SCENARIO, PORT
# and COLOSSUMO_PASSWORD are read too. For a broker on the host, set BROKER=host.docker.internal; on
# Linux that broker must listen on more than loopback.
#
# For sumo-gui on Linux, let your user's processes reach the X server, and revoke that afterwards:
#
#   xhost +si:localuser:$(id -un)
#   docker compose --profile broker run --rm gui
#   xhost -si:localuser:$(id -un)
#   docker compose --profile broker down
x-common: &common
  build: .
  image: colossumo-ros
  platform: linux/amd64
  init: true
  user: ${USER_ID:-1000}:${GROUP_ID:-1000}

x-bridge: &bridge
  <<: *common
  command: run ${SCENARIO:-freeway} --broker ${BROKER:-broker} --port ${PORT:-12345} ${FLAGS:-}
  environment: [COLOSSUMO_PASSWORD]
  volumes: [".:/data"]
  extra_hosts: ["host.docker.internal:host-gateway"]
  depends_on:
    broker: {condition: service_healthy, required: false}

services:
  bridge: *bridge

  # As the bridge, with SUMO's window on the host's X server.
  gui:
    <<: *bridge
    profiles: [gui]
    ipc: host  # X clients hand images to the server through shared memory
    command: run ${SCENARIO:-freeway} --gui --broker ${BROKER:-broker} --port ${PORT:-12345} ${FLAGS:-}
    environment: [COLOSSUMO_PASSWORD, DISPLAY]
    volumes: [".:/data", "/tmp/.X11-unix:/tmp/.X11-unix:ro"]

  # It asks for no password, so only this machine reaches it unless BROKER_BIND says otherwise.
  broker:
    <<: *common
    profiles: [broker]
    entrypoint: [sh, -c]
    command:
      - |
        printf 'listener ${PORT:-12345}\nallow_anonymous true\nset_tcp_nodelay true\n' > /tmp/broker.conf
        exec /usr/sbin/mosquitto -c /tmp/broker.conf
    ports: ["${BROKER_BIND:-127.0.0.1}:${PORT:-12345}:${PORT:-12345}"]
    healthcheck:
      test: [CMD, python, -c, "import socket; socket.create_connection(('127.0.0.1', ${PORT:-12345}))"]
      interval: 10s
      start_period: 10s
