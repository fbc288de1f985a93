package main

import (
	"bytes"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"strings"

	"github.com/findingsync/findingsync/internal/sandbox"
	"github.com/findingsync/findingsync/internal/sandbox/workload"
	"golang.org/x/sync/errgroup"
)

// baselineCommand is the argument that makes this program run the baseline, so that the baseline too
// is measured in a process of its own.
const baselineCommand = "baseline"

type object = map[string]any

// baseline is the plain way to file findings in Jira Cloud: search for each
// one's label, and create a ticket if there is none. It is handed its findings,
// keeps no state and converts no Markdown.
func baseline(args []string) error {
	var site, project string
	var findings, workers int
	if _, err := fmt.Sscan(strings.Join(args, " "), &site, &project, &findings, &workers); err != nil {
		return fmt.Errorf("usage: %s URL PROJECT FINDINGS WORKERS", baselineCommand)
	}
	client := &http.Client{Transport: &http.Transport{MaxIdleConnsPerHost: workers}}
	var group errgroup.Group
	group.SetLimit(workers)
	for n := range findings {
		group.Go(func() error {
			f, label := workload.Finding(n), fmt.Sprintf("finding-%d", n)
			var found struct{ Issues []struct{} }
			err := post(client, site+"/rest/api/2/search/jql", object{"jql": fmt.Sprintf("project = %s AND labels = %q", project, label)}, &found)
			if err != nil || len(found.Issues) > 0 {
				return err
			}
			return post(client, site+"/rest/api/2/issue", object{"fields": object{
				"project": object{"key": project}, "issuetype": object{"name": "Bug"}, "summary": f.Title, "labels": []string{label},
				"description": strings.Join([]string{f.Description, f.PoC, f.Impact, f.Remediation}, "\n\n"),
			}}, new(struct{}))
		})
	}
	return group.Wait()
}

func post(client *http.Client, url string, body, into any) error {
	data, err := json.Marshal(body)
	if err != nil {
		return err
	}
	req, err := http.NewRequest(http.MethodPost, url, bytes.NewReader(data))
	if err != nil {
		return err
	}
	req.Header.Set("Content-Type", "application/json")
	req.SetBasicAuth(sandbox.Bot+"@sandbox.example", sandbox.Token(sandbox.Bot))
	resp, err := client.Do(req)
	if err != nil {
		return err
	}
	defer resp.Body.Close()
	if data, err = io.ReadAll(resp.Body); err != nil {
		return err
	}
	if resp.StatusCode/100 != 2 {
		return fmt.Errorf("POST %s: %s", url, resp.Status)
	}
	return json.Unmarshal(data, into)
}
