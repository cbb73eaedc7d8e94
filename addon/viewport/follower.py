"""Keeps a rig's controls on a pose that changes a little at a time."""

from ...model_server.motion.motion import Motion
from ..scene.channels import Channels
from ..scene.rig import Rig, Sample


class Follower:
    def __init__(self, rig: Rig, start: Sample) -> None:
        self.rig, self.start = rig, start
        self.touched: Channels = {}

    def approach(self, pose: Motion) -> bool:
        self.restore()
        self.show(self.rig.solve(self.start, pose))
        return True

    def show(self, channels: Channels) -> None:
        self.touched |= {channel: self.start.channels[channel] for channel in channels}
        self.rig.set_pose(channels)

    def restore(self) -> None:
        self.rig.set_pose(self.touched)
