"""python-osc decodes the VMC stream, on loopback ports that each test binds itself."""

import socket
from contextlib import ExitStack
from ipaddress import IPv4Address

import bpy
import creature_rigs
import faces
import numpy as np
import poise
import pytest
from built_rigs import empty_scene, key_at_random, plain, rigify
from poise.addon.ui.link import watcher
from poise.model_server.face.recipes import ARKIT
from poise.model_server.link import osc
from poise.model_server.link.expressions import as_presets
from scipy.spatial.transform import Rotation

OscPacket = pytest.importorskip("pythonosc.osc_packet", reason="needs python-osc").OscPacket
LEFT_ARM = {"Hips": "hips", "Spine": "spine", "Chest": "chest", "LeftShoulder": "shoulder.L"}
LEFT_ARM |= {"LeftUpperArm": "upper_arm.L", "LeftLowerArm": "forearm.L", "LeftHand": "hand.L"}
RIGHT_LEG = {"Hips": "hips", "RightUpperLeg": "thigh.R", "RightLowerLeg": "shin.R", "RightFoot": "foot.R"}


class Receiver:
    def __init__(self, port):
        self.port = port

    def frame(self):
        """The messages up to the next Apply: address -> first argument -> the others."""
        found = {}
        while "Blend/Apply" not in found:
            packet = self.port.recv(65536)
            assert len(packet) <= osc.LARGEST_PACKET
            for message in (timed.message for timed in OscPacket(packet).messages):
                first, *rest = message.params or [None]
                found.setdefault(message.address.removeprefix("/VMC/Ext/"), {})[first] = rest
        return found

    def is_silent(self):
        """A marker that we send ourselves comes first."""
        self.port.sendto(b"marker", self.port.getsockname())
        return self.port.recv(65536) == b"marker"


@pytest.fixture
def listen(monkeypatch):
    monkeypatch.setattr(watcher, "HEARTBEAT", 1000)
    empty_scene()
    poise.register()
    with ExitStack() as ports:

        def to(rig):
            port = ports.enter_context(socket.socket(socket.AF_INET, socket.SOCK_DGRAM))
            port.bind(("127.0.0.1", 0))
            port.settimeout(30)
            poise.link_character(rig, port=port.getsockname()[1])
            return Receiver(port)

        yield to
        poise.unregister()


def streamed(receiver):
    bpy.context.view_layer.update()
    watcher._stream_tick()
    return receiver.frame()


def in_unity(point):
    return np.array([-point[0], point[2], -point[1]])


def walked(frame, chain):
    """The positions along a chain, as a receiver adds them up."""
    place, turn, places = np.zeros(3), Rotation.identity(), []
    for numbers in (frame["Root/Pos"]["root"], *(frame["Bone/Pos"][name] for name in chain)):
        place, turn = place + turn.apply(numbers[:3]), turn * Rotation.from_quat(numbers[3:])
        places.append(place)
    return np.array(places[1:]), turn


def test_two_characters_arrive_on_their_ports_with_their_joints_in_place(listen):
    rigs = plain(), plain()
    receivers = [listen(rig) for rig in rigs]
    for seed, rig in enumerate(rigs):
        key_at_random(rig, seed=seed, amount=0.5)
        rig.location, rig.rotation_euler.z = (seed, 2, 0), seed + 0.5
    poise.start_stream("127.0.0.1")
    for number in (1, 6):
        bpy.context.scene.frame_set(number)
        for rig, receiver in zip(rigs, receivers, strict=True):
            frame = streamed(receiver)
            assert frame["OK"] == {1: []} and len(frame["T"]) == 1
            for chain in (LEFT_ARM, RIGHT_LEG):
                wanted = [in_unity(rig.matrix_world @ rig.pose.bones[name].head) for name in chain.values()]
                assert walked(frame, chain)[0] == pytest.approx(np.array(wanted), abs=1e-5)


def test_rotations_count_from_a_t_pose_whatever_the_rest_pose_is(listen):
    """Rigify rests in an A-pose. An avatar's left arm lies along -X, and its legs along -Y."""
    rig = rigify()
    key_at_random(rig, ["torso", "hand_ik.L", "foot_ik.R"])
    receiver = listen(rig)
    poise.start_stream("127.0.0.1")
    frame = streamed(receiver)
    for name, axis in (("LeftLowerArm", (-1, 0, 0)), ("LeftHand", (-1, 0, 0)), ("RightFoot", (0, -1, 0))):
        offset = np.array(frame["Bone/Pos"][name][:3])
        assert offset / np.linalg.norm(offset) == pytest.approx(axis, abs=0.02)
    assert {"Spine", "Chest", "UpperChest", "Neck", "Head", "LeftToes"} <= frame["Bone/Pos"].keys()


def test_fingers_eyes_jaw_and_an_unkeyed_face_are_sent(listen):
    rig = faces.add_face_bones(poise.add_character())
    bpy.data.batch_remove(rig.children)
    shapes = faces.add_mesh([*faces.OCULUS, "Blink", "ひげ"], rig).data.shape_keys.key_blocks
    next(shape for shape in shapes if shape.name.endswith("aa")).value, shapes["ひげ"].value = 0.75, 0.25
    rig.pose.bones["LeftEye"].rotation_quaternion = np.cos(0.15), np.sin(0.15), 0, 0
    receiver = listen(rig)
    poise.start_stream("127.0.0.1")
    frame = streamed(receiver)
    turns = {name: Rotation.from_quat(numbers[3:]).magnitude() for name, numbers in frame["Bone/Pos"].items()}
    assert [turns[name] for name in ("LeftEye", "RightEye", "Jaw")] == pytest.approx([0.3, 0, 0], abs=1e-4)
    assert {"RightThumbProximal", "LeftLittleDistal"} <= turns.keys()
    values = {name: value for name, (value,) in frame["Blend/Val"].items()}
    assert values == pytest.approx({"A": 0.75, "I": 0, "U": 0, "E": 0, "O": 0, "Blink": 0}, abs=1e-3)
    poise.start_stream("127.0.0.1", face="shapes")
    assert streamed(receiver)["Blend/Val"]["ひげ"] == [0.25]


def test_arkit_shapes_become_the_presets_that_made_them():
    sided = ("eyeBlink", "mouthSmile", "mouthLowerDown", "mouthUpperUp")
    names = sorted({name + "Left" * (name in sided) for recipe in ARKIT.values() for name in recipe})
    mix = {name: 0.6 * ARKIT["oh"].get(name, 0) + (name == "eyeBlinkLeft") for name in names}
    shown = {name: value for name, value in as_presets(mix).items() if value > 0.01}
    assert shown == pytest.approx({"O": 0.6, "Blink": 1}, abs=0.01)


def test_a_creature_goes_by_its_bones_and_a_rig_without_a_body_holds_up_no_other(listen):
    bpy.ops.object.armature_add()
    door, dog = bpy.context.object, creature_rigs.dog()
    silent, receiver = listen(door), listen(dog)
    poise.start_stream("127.0.0.1")
    bones = streamed(receiver)["Bone/Pos"]
    assert len(bones) > 15 and bones.keys() <= set(dog.pose.bones.keys())
    assert silent.is_silent() and list(watcher.watch.stream.problems) == [door.session_uid]


@pytest.mark.parametrize("end", ["stop_stream", "stop_link", "open", "disable"])
def test_only_changes_are_sent_and_nothing_after_the_end(listen, end):
    rig = plain()
    receiver = listen(rig)
    poise.start_stream("127.0.0.1")
    streamed(receiver)
    watcher._stream_tick()
    assert receiver.is_silent()
    rig.location.x = 2
    assert streamed(receiver)["Root/Pos"]["root"][0] == pytest.approx(-2, abs=1e-4)
    sending = watcher.watch.stream._socket
    ends = {"open": empty_scene, "disable": lambda: (poise.unregister(), poise.register())}
    (ends.get(end) or getattr(poise, end))()
    bpy.context.scene.frame_set(3)
    assert sending.fileno() == -1 and not bpy.app.timers.is_registered(watcher._stream_tick) and receiver.is_silent()


def test_bad_addresses_and_ports_are_refused(listen):
    first, second = plain(), plain()
    taken = listen(first).port.getsockname()[1]
    for host in ("", "not an address", 7):
        with pytest.raises(poise.PoiseError, match="Give an IP address"):
            poise.start_stream(host)
    for port, cause in ((taken, "its own"), (70_000, "whole number"), ("1", "whole number")):
        with pytest.raises(poise.PoiseError, match=cause):
            poise.link_character(second, port=port)
    assert watcher.watch.stream is None and len(bpy.context.scene.poise_link.characters) == 1


def test_another_computer_needs_online_access(listen, monkeypatch):
    """Our own port poses as one."""
    receiver = listen(plain())
    poise.start_stream("127.0.0.1")
    monkeypatch.setattr(IPv4Address, "is_loopback", False)
    assert not bpy.app.online_access
    watcher._stream_tick()
    assert receiver.is_silent()
    with pytest.raises(poise.PoiseError, match="Online Access"):
        poise.start_stream("127.0.0.1")


def test_any_messages_decode_in_order():
    random = np.random.default_rng(0)
    sent = [["é顔x"[size % 3] * size, size - 20, size / 4] for size in random.integers(0, 40, 200).tolist()]
    packets = osc.bundles(osc.message("/a/b", *one) for one in sent)
    assert [timed.message.params for packet in packets for timed in OscPacket(packet).messages] == sent
