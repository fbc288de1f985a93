package github

import (
	"encoding/json"

	"github.com/findingsync/findingsync/trackers"
)

// These types have only the members that the adapter uses, and are read with trackers.Decode. go-github's
// types fail on members that do not matter here, such as a repository's custom property with several values.

type wireUser struct {
	ID    int64  `json:"id"`
	Login string `json:"login"`
	Name  string `json:"name"`
}

type wireRepository struct {
	ID          int64           `json:"id"`
	FullName    string          `json:"full_name"`
	Private     bool            `json:"private"`
	Visibility  string          `json:"visibility"`
	Archived    bool            `json:"archived"`
	Disabled    bool            `json:"disabled"`
	HasIssues   bool            `json:"has_issues"`
	Permissions map[string]bool `json:"permissions"`
}

type wireMilestone struct {
	Number int    `json:"number"`
	Title  string `json:"title"`
}

type wireIssue struct {
	ID            int64         `json:"id"`
	Number        int           `json:"number"`
	RepositoryURL string        `json:"repository_url"`
	HTMLURL       string        `json:"html_url"`
	User          wireUser      `json:"user"`
	Title         string        `json:"title"`
	Body          string        `json:"body"`
	State         string        `json:"state"`
	StateReason   stateReason   `json:"state_reason"`
	Labels        []labelName   `json:"labels"`
	Assignees     []wireUser    `json:"assignees"`
	Milestone     wireMilestone `json:"milestone"`
	Comments      int           `json:"comments"`
	CreatedAt     trackers.Time `json:"created_at"`
	UpdatedAt     trackers.Time `json:"updated_at"`
	ClosedAt      trackers.Time `json:"closed_at"`
	// PullRequest is nil for an issue.
	PullRequest map[string]any `json:"pull_request"`
}

// entry is an item of a timeline, or a comment.
type entry struct {
	NodeID      string        `json:"node_id"`
	Event       string        `json:"event"`
	Actor       wireUser      `json:"actor"`
	User        wireUser      `json:"user"`
	CreatedAt   trackers.Time `json:"created_at"`
	UpdatedAt   trackers.Time `json:"updated_at"`
	StateReason stateReason   `json:"state_reason"`
	Label       labelName     `json:"label"`
	Body        string        `json:"body"`
	IssueURL    string        `json:"issue_url"`

	edited *bool // GraphQL's answer, where it was asked and gave one
}

// labelName is a label, which GitHub's description allows to be an object or a bare name.
type labelName string

func (n *labelName) UnmarshalJSON(data []byte) error {
	var label struct{ Name string }
	if json.Unmarshal(data, &label) != nil {
		_ = json.Unmarshal(data, &label.Name) // anything else has no name
	}
	*n = labelName(label.Name)
	return nil
}

// stateReason is why an issue was closed. One that cannot be read must not be empty, for that claims a fix.
type stateReason string

func (r *stateReason) UnmarshalJSON(data []byte) error {
	if json.Unmarshal(data, (*string)(r)) != nil {
		*r = "unknown"
	}
	return nil
}
