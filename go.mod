module github.com/findingsync/findingsync

go 1.26.0
