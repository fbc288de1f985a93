module github.com/findingsync/findingsync/judges

go 1.26.0

require (
	github.com/findingsync/findingsync v0.0.0
	github.com/microsoft/azure-devops-go-api/azuredevops/v7 v7.1.0
)

require (
	github.com/google/uuid v1.1.1 // indirect
	github.com/yuin/goldmark v1.8.7 // indirect
	golang.org/x/net v0.63.0 // indirect
)

replace github.com/findingsync/findingsync => ../
