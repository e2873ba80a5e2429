# What a vehicle listens for from now on. It replaces the last entry of the same vehicle and type.

string vehicle
string type          # empty: every type
bool from_anyone
string[] senders     # unless from_anyone; none stops the listening
