"""A Generate pass whose motion comes from a server. It asks once, and keeps the answer among its settings.

So Update and every later tool work without the server, and no replay waits for one or pays for one.
"""

from collections.abc import Mapping
from typing import Any

import numpy as np

from ...model_server.arrays import Array
from ...model_server.generate.brief import Brief
from ...model_server.inbetween.fill import Filled
from ...model_server.mmcp import client
from ...model_server.mmcp.errand import Errand, Wording
from ...model_server.mmcp.take import Take, unpacked_poses
from ...model_server.rigs.humanoid import Humanoid
from ...model_server.steps import Steps, as_part
from .servers import server_at

BENT = "Poise bent the server's motion to your changes. Press Generate to have the server fit them."


def served_motion(
    body: Humanoid, times: Array, brief: Brief, settings: Mapping[str, Any]
) -> Steps[tuple[Filled, list[str]]]:
    """With its notes. A new answer is put into the settings, which are saved only if the whole replay succeeds."""
    source, reference = settings["server"], settings["reference"]
    texts = [(times[0] + share * np.ptp(times), text) for share, text in source["texts"]]
    wording = Wording(texts, source["style"], unpacked_poses(reference["poses"]) if reference else None)
    errand, share = Errand.of(body, times, brief, wording), 0.0
    if is_new := "take" not in source:
        share = 0.9
        asking = client.take_from(server_at(source["address"]), source["model"], errand)
        source["take"] = (yield from as_part(asking, 0, share)).packed()
    take = Take.unpacked(source["take"])  # also when it is new, so that a replay gives the very same
    made = yield from as_part(client.finished_take(errand, take, times), share, 1)
    return made, take.notes if is_new else [] if take.digest == errand.digest else [BENT]
