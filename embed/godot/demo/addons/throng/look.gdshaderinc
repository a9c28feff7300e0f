// Returns an instance's exact look, given MODEL_MATRIX. The Compatibility renderer rounds the look in INSTANCE_CUSTOM.
int throng_look(mat4 model) {
	return int(round(model[1].x * 68719476736.0));
}
