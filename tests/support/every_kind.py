"""A study with every kind of item. Its wording was made up for the tests."""

SLEEP_KEY = """
title = "Sleep"
items = 9
options = ["Never", "Sometimes", "Often", "Always"]
values = [0, 1, 2, 3]
reversed = [2]
item.3 = { name = "naps", kind = "number", min = 1, max = 20, after = { item = 2, above = 1 }, otherwise = 0 }
item.4 = { kind = "slider", options = ["Short", "Long"], after = { item = "naps", above = 2 }, otherwise = 0 }
item.5 = { kind = "multiple", options = ["Noise", "Light", "Nothing"], exclusive = ["Nothing"] }
item.6 = { kind = "choice", options = ["Traffic", "People"], after = { item = 5, answers = ["Noise"] } }
item.7 = { name = "rested", kind = "slider", min = -5, max = 5, step = 0.5, options = ["Exhausted", "Rested"] }
scales.sleep = { items = [1, 2, 8, 9], prorate = 3 }
scales.sleep_often = { items = [1, 2, 8, 9], points = [0, 0, 1, 1] }
scales.sleep_napping = { items = [3, 4] }
scales.sleep_all = { of = ["sleep", "sleep_napping"], multiply = 2 }
"""
SLEEP_WORDING = """Think of the **past month**.

1. I lie awake at night
2. I doze off in the day
3. How many naps do you take in a week?
4. How long are they?
5. What wakes you?
6. Which noise, mostly?
7. How do you feel on waking?
8. I have nightmares
9. I wake too early
"""
FILES = {
    "instruments/sleep.toml": SLEEP_KEY,
    "instruments/sleep.txt": SLEEP_WORDING,
    "instruments/hunches.toml": """
title = "Hunches"
items = 2
options = ["No", "Yes"]
values = [0, 1]
parts.worry = { options = ["Not at all", "A little", "A lot"], after = { answers = ["Yes"] }, otherwise = 0 }
scales.hunches_yes = {}
scales.hunches_worry = { part = "worry" }
""",
    "instruments/hunches.txt": "1. Do lifts wait for you?\n2. Do cats follow you?\n[worry] Does that worry you?",
    "instruments/places.toml": """
title = "Places"
items = 2
parts.fear = { options = ["None", "Mild", "Strong"], values = [0, 1, 2] }
parts.avoid = { options = ["Never", "At times", "Usually"], values = [0, 1, 2] }
scales.places = {}
""",
    "instruments/places.txt": "Rate each place twice.\n1. A cellar\n2. A rooftop\n[fear] Fear\n[avoid] Avoidance",
}
SLEEP = """
[[steps]]
task = "survey"
instrument = "sleep"
prefer_not = true
support = [{ item = 8, answers = ["Always"] }]
"""
HUNCHES = '[[steps]]\ntask = "survey"\ninstrument = "hunches"\n'
PLACES = '[[steps]]\ntask = "survey"\ninstrument = "places"\n'
