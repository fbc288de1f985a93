package cmd

import (
	"encoding/xml"
	"fmt"
	"os"
	"strings"
	"time"

	"github.com/findingsync/findingsync/internal/report"
	"github.com/findingsync/findingsync/internal/terminal"
)

// This file writes the gate's result as JUnit XML. That format has no schema; these are the parts that GitLab and Jenkins read.

type junitReport struct {
	XMLName xml.Name   `xml:"testsuites"`
	Suite   junitSuite `xml:"testsuite"`
}

type junitSuite struct {
	Name     string      `xml:"name,attr"`
	Tests    int         `xml:"tests,attr"`
	Failures int         `xml:"failures,attr"`
	Errors   int         `xml:"errors,attr"`
	Skipped  int         `xml:"skipped,attr"`
	Time     int         `xml:"time,attr"`
	Cases    []junitCase `xml:"testcase"`
}

type junitCase struct {
	Class   string        `xml:"classname,attr"`
	Name    string        `xml:"name,attr"`
	Time    int           `xml:"time,attr"`
	Failure *junitProblem `xml:"failure"`
	Error   *junitProblem `xml:"error"`
}

// junitProblem has its words twice, because GitLab shows only the text and others only the message.
type junitProblem struct {
	Message string `xml:"message,attr"`
	Text    string `xml:",chardata"`
}

func newJUnitProblem(words string) *junitProblem {
	words = terminal.CleanText(words)
	return &junitProblem{Message: words, Text: words}
}

func writeJUnit(path string, q report.GateQuery, g report.Gate, now time.Time) error {
	text, err := xml.MarshalIndent(junitReport{Suite: gateSuite(q, g, now)}, "", "  ")
	if err == nil {
		err = os.WriteFile(path, []byte(xml.Header+string(text)+"\n"), 0o666)
	}
	if err != nil {
		return fmt.Errorf("write the JUnit report: %w", err)
	}
	return nil
}

// gateSuite always has a case, since Jenkins fails on a report without one.
func gateSuite(q report.GateQuery, g report.Gate, now time.Time) junitSuite {
	suite := junitSuite{Name: terminal.Clean("findingsync gate" + formatPlace(q.Filter))}
	whole := junitCase{Class: suite.Name, Name: "no bug blocks the release"}
	for _, b := range g.Bugs {
		name, links := ticketsOf(b)
		words := fmt.Sprintf("%s blocks the release. Severity: %s. Status: %s. Due: %s. %s", name, b.Severity, formatStanding(b.Status, b.Waiting), formatDue(b.Due, b.Overdue, now), links)
		// GitLab drops a case whose name it has seen, so the name has the whole id.
		suite.Cases = append(suite.Cases, junitCase{Class: suite.Name, Name: terminal.Clean(name + " (bug " + b.ID + ")"), Failure: newJUnitProblem(strings.TrimSpace(words))})
	}
	switch more := g.Blocking - len(g.Bugs); {
	case g.Result == report.GatePassed:
		suite.Cases = append(suite.Cases, whole)
	case g.Result != report.GateBlocked:
		whole.Error = newJUnitProblem(cannotTell(g))
		suite.Cases = append(suite.Cases, whole)
	case more > 0:
		whole.Failure = newJUnitProblem(fmt.Sprintf("and %d more, which are not listed", more))
		suite.Cases = append(suite.Cases, whole)
	}
	for _, c := range suite.Cases {
		if suite.Tests++; c.Failure != nil {
			suite.Failures++
		} else if c.Error != nil {
			suite.Errors++
		}
	}
	return suite
}
