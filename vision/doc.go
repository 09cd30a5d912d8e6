// Package vision turns images into the tensors that models take, and maps what a detector finds back to
// the image.
//
//	photo, err := vision.ReadImage("cat.jpg")
//	transform, err := vision.ReadConfig("preprocessor_config.json")
//	pixels, _, err := transform.Apply(photo)
//	out, err := prog.Run(ctx, tenon.Values{"pixel_values": pixels})
//
// A [Transform] resizes as Pillow does, crops or pads, orders the channels and normalises them. It makes one
// pass over the image, and no intermediate image is stored. The result is cut into tiles that fit in the
// cache, and each is computed by a small Tenon program, which uses the processor's vector instructions.
// docs/vision.md has more.
package vision
