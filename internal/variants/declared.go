package variants

import "errors"

// Declared returns the required inputs and the outputs that an ONNX model declares.
func Declared(o Origin) (inputs, outputs []Port, err error) {
	s, err := openSource(o, &Config{})
	if err != nil {
		return nil, nil, err
	}
	if s.model == nil || s.compiled != nil {
		return nil, nil, errors.Join(errorIn(s.path, errors.New("the file is not an ONNX model")), s.close())
	}
	err = s.files.guard(func() (err error) {
		outputs, err = s.model.outputs()
		return err
	})
	return s.declared.inputs, outputs, errors.Join(err, s.close())
}
