package config

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"text/template/parse"

	"github.com/findingsync/findingsync/internal/model"
)

// Destination returns where the route files a finding, as the adapter spells it. The result is always
// under the owner written in the config, whatever a project's metadata holds.
func (r *Route) Destination(s model.Subject) (string, error) {
	if r.Into == nil {
		return "", errors.New("the defaults have no destination")
	}
	if r.Into.Static() {
		return r.Into.Source(), nil
	}
	// What was filled in may be finding text, so neither it nor the adapter's error is quoted.
	fail := func(what string) (string, error) {
		return "", fmt.Errorf("route %s (line %d): into %s for project %q; correct the project's metadata or the template",
			r.Name, r.Line, what, s.Project.ID)
	}
	name, err := r.fillInto(s)
	if errors.Is(err, errIncomplete) {
		return fail("is incomplete")
	} else if err != nil {
		return fail("cannot be filled")
	}
	if len(name) > len(r.owner) && strings.EqualFold(name[:len(r.owner)], r.owner) {
		name = name[len(r.owner):]
	}
	if strings.ContainsAny(name, `/\`) || name == "." || name == ".." {
		return fail("leads outside what the route fixes")
	}
	place, err := r.Tracker.Adapter.Place(r.owner + name)
	if err != nil {
		return fail("is no valid destination")
	}
	if !strings.EqualFold(ownerOf(place), r.owner) {
		return fail("leads outside what the route fixes")
	}
	return place, nil
}

// IsPrevious reports whether a place is among the connection's previous_places.
func (t *Tracker) IsPrevious(place string) bool {
	return slices.ContainsFunc(t.PreviousPlaces, func(previous string) bool { return strings.EqualFold(previous, place) })
}

// fillInto returns the part of the destination that follows the literal owner.
func (r *Route) fillInto(s model.Subject) (string, error) {
	filled, err := r.Into.Fill(s)
	if err != nil {
		return "", err
	}
	name := strings.TrimSpace(strings.TrimPrefix(filled, literalOwner(r.Into.Source())))
	if name == "" {
		return "", errIncomplete
	}
	return strings.TrimRight(name, "/"), nil
}

func (r *Route) incomplete(s model.Subject) bool {
	if r.Into == nil || r.Into.Static() {
		return false
	}
	_, err := r.fillInto(s)
	return errors.Is(err, errIncomplete)
}

// ownerOf returns a place up to and including its last slash.
func ownerOf(place string) string { return place[:strings.LastIndexByte(place, '/')+1] }

func literalOwner(source string) string {
	literal, _, _ := strings.Cut(source, "{{")
	return ownerOf(literal)
}

// setInto checks the route's `into` with its tracker's adapter.
func (r *Route) setInto(source string) error {
	place := r.Tracker.Adapter.Place
	into, err := newTemplate(strings.TrimRight(strings.TrimSpace(source), "/"), sampleSubject)
	if err != nil {
		return err
	}
	r.Into = into
	if into.Static() {
		if into.source, err = place(into.source); err == nil && !r.Hold && r.Tracker.IsPrevious(into.source) {
			err = errors.New("is among the tracker's previous_places, which get no new tickets; take it out there, or name another place here")
		}
		return err
	}

	owner := literalOwner(into.source)
	slashes := 0
	for _, n := range into.outputs {
		if text, ok := n.(*parse.TextNode); ok {
			slashes += strings.Count(string(text.Text), "/")
		}
	}
	// Try two sample names to learn whether this tracker's destinations have an owner.
	_, bareErr := place("NAME")
	_, ownedErr := place("owner/name")
	needsOwner := bareErr != nil && ownedErr == nil
	if slashes > strings.Count(owner, "/") || owner == "" && needsOwner {
		return errors.New(`the owner comes from a template, so evidence could be sent to anyone; write it out, as in "acme/{{.Project.Metadata.repo}}"`)
	}
	if owner != "" {
		sample, err := place(owner + "name")
		if err != nil {
			return err
		}
		r.owner = ownerOf(sample)
	}
	into.requireValues()
	return nil
}
