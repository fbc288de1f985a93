package api

import (
	"cmp"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"strconv"
	"strings"

	"github.com/findingsync/findingsync/internal/params"
	"github.com/findingsync/findingsync/internal/report"
)

// This file has the routes that answer queries about bugs. Their parameters are the commands' flags.

// The sizes of a page of bugs.
const (
	defaultLimit = 100
	maxLimit     = 1000
)

const parameterRemedy = "correct the parameters, which " + documentPath + " lists"

func getBugs(c call) (any, error) {
	q, err := readQuery(c, params.Bugs)
	if err != nil {
		return nil, err
	}
	values, _ := queryValues(c) // readQuery has accepted them.
	if q.Limit > maxLimit || q.Limit == 0 && values.Has("limit") {
		return nil, badRequest(fmt.Sprintf("limit is not from 1 to %d", maxLimit), "ask for a page at a time, and follow the Link header")
	}
	q.Limit = cmp.Or(q.Limit, defaultLimit)
	bugs := []report.Bug{}
	total, err := c.engine.Bugs(q, func(b report.Bug) error {
		bugs = append(bugs, b)
		return nil
	})
	header := map[string]string{"X-Total-Count": strconv.Itoa(total)}
	if next := q.Offset + q.Limit; next < total {
		values.Set("offset", strconv.Itoa(next))
		header["Link"] = fmt.Sprintf(`<%s?%s>; rel="next"`, bugsPath, values.Encode())
	}
	return reply{http.StatusOK, header, bugs}, asRefusal(err)
}

func getBug(c call) (any, error) {
	detail, err := c.engine.Bug(c.PathValue("id"))
	return detail, asRefusal(err)
}

func getReport(c call) (any, error) {
	q, err := readQuery(c, params.Report)
	if err != nil {
		return nil, err
	}
	r, err := c.engine.Report(q)
	return r, asRefusal(err)
}

func getGate(c call) (any, error) {
	q, err := readQuery(c, params.Gate)
	if err != nil {
		return nil, err
	}
	g, err := c.engine.Gate(q)
	return reply{gateStatus(g), nil, g}, asRefusal(err)
}

// gateStatus is 200 for a block too, since that is an answer.
func gateStatus(g report.Gate) int {
	if g.Result == report.GateUnknown {
		return http.StatusServiceUnavailable
	}
	return http.StatusOK
}

// queryValues fails for a malformed pair, which URL.Query would drop in silence, and a filter with it.
// It tells a bare name, as in ?all, which means true, from an empty value.
func queryValues(c call) (url.Values, error) {
	pairs := strings.Split(c.URL.RawQuery, "&")
	for i, pair := range pairs {
		if pair != "" && !strings.Contains(pair, "=") {
			pairs[i] += "=true"
		}
	}
	return url.ParseQuery(strings.Join(pairs, "&"))
}

func readQuery[Q any](c call, read func(url.Values) (Q, error)) (query Q, err error) {
	values, err := queryValues(c)
	if err != nil {
		return query, badRequest("the URL's query cannot be read", "join its parameters with &, and escape their values")
	}
	query, err = params.Strictly(read, values)
	return query, asRefusal(err)
}

// asRefusal returns the refusal for an error that the caller can act on. It returns any other unchanged.
func asRefusal(err error) error {
	switch {
	case errors.As(err, new(report.BadQuery)):
		return badRequest(err.Error(), parameterRemedy)
	case errors.Is(err, report.ErrNoSuchBug):
		return &refusal{http.StatusNotFound, nil, err.Error(), "give the id of a bug from " + bugsPath + ", or of one of its findings"}
	case errors.Is(err, report.ErrNotCounted):
		return &refusal{http.StatusServiceUnavailable, nil, "the bugs have not been counted yet", "try again when a cycle has read the platform; see `findingsync status`"}
	}
	return err
}
