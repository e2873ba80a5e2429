# V2X packets, one row for each link from a sender to a receiver, in columns of equal length.

string[] sender
string[] receiver
string[] type
string[] content     # JSON
float64[] sent       # s, on SUMO's clock
float64[] received   # s; NaN if lost
string[] fate        # "delivered", or the cause of the loss
