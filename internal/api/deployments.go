package api

import (
	"errors"

	"github.com/findingsync/findingsync/internal/report"
)

const deploymentRemedy = `send a body like {"target": "app.example.com", "version": "1.4.2"}, in which version is optional`

func postDeployment(c call) (any, error) {
	var target, version string
	if err := readStrings(c.Body, map[string]*string{"target": &target, "version": &version}, deploymentRemedy); err != nil {
		return nil, err
	}
	if target == "" {
		return nil, badRequest("the body has no target", deploymentRemedy)
	}
	deployment, err := c.engine.Deployed(c.Context(), target, version, c.by)
	if errors.Is(err, report.ErrBadDeployment) {
		return nil, badRequest(err.Error(), deploymentRemedy)
	}
	return deployment, err
}
