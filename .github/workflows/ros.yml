# Builds and tests in a colcon workspace, with the commands in docs/ros.md.
name: ROS 2 Jazzy

on:
  push:
  pull_request:

permissions:
  contents: read

jobs:
  colcon:
    runs-on: ubuntu-24.04
    timeout-minutes: 45
    container:
      image: ros:jazzy
      # The tests make network namespaces and small disks, and skip without the right to.
      options: >-
        --init --shm-size=1g --cap-add SYS_ADMIN --cap-add NET_ADMIN
        --security-opt apparmor=unconfined
    defaults:
      run:
        shell: bash
    env:
      ROS_AUTOMATIC_DISCOVERY_RANGE: LOCALHOST
    steps:
      - uses: actions/checkout@v4
        with:
          path: src/colossumo_ros

      - name: Install dependencies
        run: |
          source /opt/ros/jazzy/setup.bash
          apt-get update
          apt-get install -y python3-venv libgl1 libxext6 libxrender1 libatomic1 mosquitto \
            ffmpeg git openssl xvfb libgl1-mesa-dri libglu1-mesa
          rosdep update --rosdistro jazzy
          rosdep install -y --ignore-src --from-paths src src/colossumo_ros/colossumo_msgs
          python3 -m venv --system-site-packages .venv
          .venv/bin/pip install --no-deps -r src/colossumo_ros/requirements/run.txt
          .venv/bin/pip install --no-deps -r src/colossumo_ros/requirements/test.txt
          .venv/bin/pip install --no-deps -r src/colossumo_ros/requirements/its.txt

      - name: Build
        run: |
          source /opt/ros/jazzy/setup.bash
          paths="--base-paths src src/colossumo_ros/colossumo_msgs"
          colcon build $paths --packages-ignore colossumo_ros
          .venv/bin/python -m colcon build $paths --packages-select colossumo_ros

      - name: Test
        run: |
          source install/setup.bash
          # Without these, tests would skip and the job would still pass.
          .venv/bin/python -c 'import launch_ros, tf2_msgs.msg, colossumo_msgs.msg'
          ros2 launch colossumo_ros freeway.launch.py --show-args
          .venv/bin/python -m colcon test --base-paths src src/colossumo_ros/colossumo_msgs \
            --event-handlers console_direct+ --return-code-on-test-failure \
            --pytest-args " --thorough"
          colcon test-result --verbose
