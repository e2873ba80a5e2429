# Packets to send, in columns of equal length. The last three columns may be left empty.

string[] sender
string[] type
string[] content     # JSON
string[] recipient   # empty: a broadcast
uint32[] size        # bytes on the air; 0: the length of the content
bool[] from_leader   # whether a platoon leader's longer range applies
