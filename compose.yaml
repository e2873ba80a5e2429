# docs/colosseum.md has the commands, and the variables that they take.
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
