"""From a model's reply to a plan over the host's tools, with a retry. The replies are canned."""

from dataclasses import dataclass

import hognose

REPLIES = [
    'Sure! {"steps": {"op": "call", "tool": "find_lamps"}}',
    """Sorry, here it is again:
```json
{"steps": [
  {"op": "call", "tool": "find_lamps", "save_as": "lamps"},
  {"op": "foreach", "var": "lamp", "in": {"var": "lamps"}, "do": [
    {"op": "if", "cond": {"ref": "attr", "obj": {"var": "lamp"}, "name": "oil"}, "then": [
      {"op": "call_method", "target": {"var": "lamp"}, "method": "light"}]}]}]}
```""",
]


@dataclass
class Lamp:
    room: str
    oil: int
    is_lit: bool = False

    def light(self) -> None:
        self.is_lit = True


def main() -> None:
    lamps = [Lamp("hall", 3), Lamp("cellar", 0), Lamp("attic", 1)]
    engine, schema = hognose.Engine(), hognose.Schema(hognose.PLAN_SCHEMA)
    for reply in REPLIES:
        try:
            steps = hognose.extract_json(reply)
            if not (feedback := schema.feedback(steps)):
                outcome = engine.plan(steps, {"find_lamps": lambda: lamps}, methods={Lamp: ["light"]}, attributes={Lamp: ["oil"]}).run()
                print(outcome["error"] or f"{outcome['steps']} steps ran")
                break
        except hognose.Error as error:
            feedback = str(error)
        print(f"To the model: {feedback}")
    print("lit:", [lamp.room for lamp in lamps if lamp.is_lit])


if __name__ == "__main__":
    main()
