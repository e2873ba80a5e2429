#!/bin/sh
# Sets up this node's radio stack. It is called with one word, and must return; leave whatever has
# to go on running in the background. An exit status other than 0 ends the node's job with an error.
#
# Every line of the node's radio.conf is in the environment: NODE_ID, RF_NODE_ID, RADIO_ADDRESS
# (empty if the nodes file gives none) and any that you add. Files put in $LOGS are kept.
case $1 in
boot)
    # Before the RF scenario plays, so nothing gets through yet. Up to 240 s.
    ;;
start)
    # Return once an interface of the radio has $RADIO_ADDRESS and carries IP. Up to 120 s.
    # If the address is only known now, as a phone's is: echo 10.45.0.2 >"$ADDRESS_FILE"
    ;;
stop)
    # After the run, however it ended. Up to 60 s.
    ;;
esac
