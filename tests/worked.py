"""Small tables whose answers are published or can be worked by hand."""


def _table(names, text):
    rows = [[int(cell) if cell.isdigit() else cell for cell in row.split()] for row in text.split(";")]
    return dict(zip(names.split(), map(list, zip(*rows))))


# Quinlan (1986)
WEATHER = _table(
    "Outlook Temperature Humidity Windy Play",
    """sunny hot high false no; sunny hot high true no; overcast hot high false yes; rain mild high false yes;
    rain cool normal false yes; rain cool normal true no; overcast cool normal true yes; sunny mild high false no;
    sunny cool normal false yes; rain mild normal false yes; sunny mild normal true yes; overcast mild high true yes;
    overcast hot normal false yes; rain mild high true no""",
)
# Tan, Steinbach and Kumar, Introduction to Data Mining
LOANS = _table(
    "Home Marital Income Default",
    """yes single 125 no; no married 100 no; no single 70 no; yes married 120 no; no divorced 95 yes; no married 60 no;
    yes divorced 220 no; no single 85 yes; no married 75 no; no single 90 yes""",
)
