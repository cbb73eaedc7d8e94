# An editor plug-in for link_godot.py. On each request it looks for changed files, as the editor does when its
# window gets the focus. Then it plays the characters side by side, and writes where every bone was on every frame.
@tool
extends EditorPlugin

const REQUEST := "res://.request.json"
var is_busy := false


func _process(_delta: float) -> void:
	var files := EditorInterface.get_resource_filesystem()
	if is_busy or files.is_scanning() or not FileAccess.file_exists(REQUEST):
		return
	is_busy = true
	var request: Dictionary = JSON.parse_string(FileAccess.get_file_as_string(REQUEST))
	DirAccess.remove_absolute(REQUEST)
	files.scan_sources()
	while not request["files"].all(is_imported):
		await get_tree().create_timer(0.5).timeout
	await get_tree().create_timer(1.0).timeout
	var answer := {}
	for file: String in request["files"]:
		answer[file] = play(file, request["frames"], request["fps"])
	var output := FileAccess.open("res://.answer.part", FileAccess.WRITE)
	var version: String = Engine.get_version_info()["string"]
	output.store_string(JSON.stringify({"version": version, "files": answer}, "", false))
	output.close()
	DirAccess.rename_absolute("res://.answer.part", "res://.answer.json")
	is_busy = false


func is_imported(file: String) -> bool:
	var path := "res://" + file
	var record := "res://.godot/imported/%s-%s.md5" % [file, path.md5_text()]
	return FileAccess.file_exists(record) and FileAccess.get_md5(path) in FileAccess.get_file_as_string(record)


func play(file: String, frames: int, fps: float) -> Dictionary:
	var packed: PackedScene = ResourceLoader.load("res://" + file, "", ResourceLoader.CACHE_MODE_IGNORE_DEEP)
	var character := packed.instantiate()
	add_child(character)
	var player: AnimationPlayer = character.find_children("*", "AnimationPlayer")[0]
	var skeleton: Skeleton3D = character.find_children("*", "Skeleton3D")[0]
	var bones := {}
	var shapes := {}
	player.callback_mode_process = AnimationMixer.ANIMATION_CALLBACK_MODE_PROCESS_MANUAL
	player.play(player.get_animation_list()[0])
	for frame in frames:
		player.advance(1.0 / fps if frame else 0.0)
		for bone in skeleton.get_bone_count():
			var place := skeleton.global_transform * skeleton.get_bone_global_pose(bone).origin
			bones.get_or_add(skeleton.get_bone_name(bone), []).append([place.x, -place.z, place.y])
		for skin: MeshInstance3D in character.find_children("*", "MeshInstance3D"):
			for shape in skin.get_blend_shape_count():
				shapes.get_or_add(skin.mesh.get_blend_shape_name(shape), []).append(skin.get_blend_shape_value(shape))
	character.free()
	return {"bones": bones, "shapes": shapes}
