package giteaserver_test

import (
	"slices"
	"testing"

	"github.com/findingsync/findingsync/internal/sandbox"
	"github.com/findingsync/findingsync/internal/sandbox/giteaserver"
)

func TestDeskShowsWhatPeopleDid(t *testing.T) {
	s := giteaserver.Start(t)
	s.AddPlace("acme/shop")
	key := s.File(sandbox.Engineer, "acme/shop", "Old", "Text")
	s.SetTitle(sandbox.Engineer, key, "New")
	s.Close(sandbox.Approver, key, sandbox.Duplicate)
	s.Close(sandbox.Engineer, key, sandbox.Fixed)
	s.Reopen(sandbox.Engineer, key)
	s.Close(sandbox.Engineer, key, sandbox.Fixed)
	s.EditComment(sandbox.Engineer, key, s.Comment(sandbox.Engineer, key, "Hello"), "One\nTwo")
	s.AddPlace("other/site")
	later := s.File(sandbox.Approver, "other/site", "Later", "")
	s.Delete(s.Clone(sandbox.Approver, key))

	tickets := s.Tickets()
	if len(tickets) != 2 || tickets[0].Key != key || tickets[1].Key != later {
		t.Fatalf("tickets = %+v", tickets)
	}
	first := tickets[0]
	if first.Closed != sandbox.Fixed || len(first.Comments) != 1 || first.Comments[0].Body != "One\n\nTwo" {
		t.Errorf("ticket = %+v", first)
	}
	var got []string
	for _, c := range first.Changes {
		got = append(got, c.Actor+" "+c.Field+" "+c.Value)
	}
	want := []string{
		"engineer title New", "approver label+ duplicate", "approver state duplicate",
		"engineer state open", "engineer label- duplicate", "engineer state fixed",
	}
	if !slices.Equal(got, want) {
		t.Errorf("history = %q, want %q", got, want)
	}
}
