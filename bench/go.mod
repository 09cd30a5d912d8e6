module github.com/tenon/tenon/bench

go 1.26.0

require (
	github.com/tenon/tenon v0.0.0
	github.com/yalue/onnxruntime_go v1.27.0
)

require (
	github.com/x448/float16 v0.8.4 // indirect
	golang.org/x/text v0.34.0 // indirect
)

replace github.com/tenon/tenon => ../
