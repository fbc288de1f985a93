module github.com/findingsync/findingsync/judges

go 1.26.0

require github.com/findingsync/findingsync v0.0.0

replace github.com/findingsync/findingsync => ../
