# Every traffic signal at one step, in columns of equal length.

float64 time          # s, on SUMO's clock
string[] id           # SUMO's id of the traffic light
string[] state        # SUMO's letter for each of its links: G or g green, y yellow, r red
int32[] phase         # the number of the present phase in its program; meaningless under NEMA
float64[] remaining   # s until that phase ends or, under actuated control, until it may
