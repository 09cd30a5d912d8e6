package pb

// About is what a file says of its model, which does not change what that computes.
type About struct {
	Producer, ProducerVersion string
	Version                   int64
	Description               string
	Properties                map[string]string
}

// about reads one field of a model, if it is one of those in an [About].
func (d *decoder) about(f field, a *About) {
	switch f.number {
	case 2:
		a.Producer = d.text(f)
	case 3:
		a.ProducerVersion = d.text(f)
	case 5:
		a.Version = d.int(f)
	case 6:
		a.Description = d.text(f)
	case 14:
		d.entry(f, &a.Properties)
	}
}
