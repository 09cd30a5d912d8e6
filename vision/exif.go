package vision

// This file finds one number in a file's EXIF: its orientation. Viewers ignore EXIF that is damaged, and
// so does this.

import (
	"bytes"
	"encoding/binary"
)

// exifOf returns the EXIF of a JPEG or a PNG, which is laid out as a TIFF file is, or nil.
func exifOf(file []byte) []byte {
	if segments, ok := bytes.CutPrefix(file, []byte("\xff\xd8")); ok {
		return exifOfJPEG(segments)
	}
	if chunks, ok := bytes.CutPrefix(file, []byte("\x89PNG\r\n\x1a\n")); ok {
		return exifOfPNG(chunks)
	}
	return nil
}

// A JPEG's segment is 0xFF, a marker, and a length that counts itself.
func exifOfJPEG(data []byte) []byte {
	const padding, application1, startOfScan = 0xff, 0xe1, 0xda
	for len(data) >= 4 && data[0] == 0xff && data[1] != startOfScan {
		if data[1] == padding {
			data = data[1:]
			continue
		}
		end := 2 + int(binary.BigEndian.Uint16(data[2:]))
		if end < 4 || end > len(data) {
			return nil
		}
		if exif, ok := bytes.CutPrefix(data[4:end], []byte("Exif\x00\x00")); ok && data[1] == application1 {
			return exif
		}
		data = data[end:]
	}
	return nil
}

// A PNG's chunk is a length, a name, its contents and a checksum.
func exifOfPNG(data []byte) []byte {
	const framing = 12
	for len(data) >= framing {
		length := binary.BigEndian.Uint32(data)
		if uint64(length) > uint64(len(data)-framing) {
			return nil
		}
		if string(data[4:8]) == "eXIf" {
			return data[8:][:length]
		}
		data = data[framing+int(length):]
	}
	return nil
}

// orientationIn returns the orientation in the first directory of some EXIF, or 0. A directory is a count,
// and then entries of a tag, a type, a count and a value.
func orientationIn(exif []byte) int {
	const headerBytes, entryBytes, orientationTag, typeLong = 8, 12, 0x112, 4
	if len(exif) < headerBytes {
		return 0
	}
	var order binary.ByteOrder = binary.BigEndian
	if exif[0] == 'I' {
		order = binary.LittleEndian
	}
	start := order.Uint32(exif[4:])
	if uint64(start)+2 > uint64(len(exif)) {
		return 0
	}
	entries := exif[start+2:]
	for i := range min(int(order.Uint16(exif[start:])), len(entries)/entryBytes) {
		switch entry := entries[i*entryBytes:]; {
		case order.Uint16(entry) != orientationTag:
		case order.Uint16(entry[2:]) == typeLong:
			return int(order.Uint32(entry[8:]))
		default:
			return int(order.Uint16(entry[8:]))
		}
	}
	return 0
}
