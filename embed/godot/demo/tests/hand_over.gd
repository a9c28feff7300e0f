## Times handing a crowd of 100,000 to the renderer, against a plain copy of its instance columns.
extends "res://tests/suite.gd"

const COLUMN_BYTES: int = 42


func run() -> void:
	FileAccess.open("user://large.toml", FileAccess.WRITE).store_string("[budgets]\ndots = 100000")
	var throng: Throng = Throng.new()
	var kit: ThrongKit = ThrongKit.new()
	var observer: ThrongObserver = ThrongObserver.new()
	throng.scene_file = "user://large.toml"
	throng.has_every_class = true
	kit.draws_scenery = false
	observer.fov_deg = 360
	observer.view_m = 10000
	throng.add_child(kit)
	root.add_child(observer)
	root.add_child(throng)
	await frames(600)
	var source: PackedByteArray = []
	source.resize(kit.instance_count * COLUMN_BYTES)
	source.fill(1)
	var copy: StreamPeerBuffer = StreamPeerBuffer.new()
	var times: Array[Array] = [[], []]
	for frame: int in 600:
		await process_frame
		var start: int = Time.get_ticks_usec()
		copy.seek(0)
		copy.put_data(source)
		times[0].append(Time.get_ticks_usec() - start)
		times[1].append(kit.hand_over_usec)
	for list: Array in times:
		list.sort()
	print(
		(
			"%d instances: %d us, %.2f times a copy"
			% [kit.instance_count, times[1][300], times[1][300] / times[0][300]]
		)
	)
