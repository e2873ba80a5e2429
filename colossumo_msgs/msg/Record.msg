# A row for events.csv, or a metric for the summary.

string vehicle
string name
string details       # an event's details, as a JSON object; empty for a metric
float64 value        # a metric's value, which must be finite
bool builtin         # a formation, fallback or manoeuvre event in the form that cacc gives it
