# Packets to send, in columns of equal length. Those after `content` may be left empty.

string[] sender      # the SUMO id; on vehicles/<name>/v2x/tx the column may be left empty
string[] type        # 1 to 100 characters
string[] content     # JSON, of 60,000 bytes at most
string[] recipient   # empty: a broadcast
uint32[] size        # bytes on the air, up to 60,000; 0: 44 and the content's values, compactly encoded
bool[] from_leader   # whether a platoon leader's longer range applies
string[] codec       # "json" or empty; "bytes"; or "msgpack", for a value with bytes inside it
string[] binary      # for the last two: the payload in base64, which takes the place of the content
string[] priority    # "voice", "video", "best_effort" or empty, or "background": the access class
float64[] tx_power   # dBm, from 0 to 33; NaN: the scenario's. Only if `adjustable` in the setup names it
float64[] data_rate  # Mbit/s: 3, 4.5, 6, 9, 12, 18, 24 or 27; NaN: the scenario's. Likewise
bool[] one_shot      # on C-V2X at packet level: it takes a fresh resource, and not a reserved one
string[] via         # "direct" or empty; or "cellular", which a packet from or to a server must say
