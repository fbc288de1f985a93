package platformsim

import (
	"cmp"
	"fmt"
	"net/http"
	"slices"
	"strings"
)

func (c *call) pocField() string  { return cmp.Or(c.opts.PoCField, "proof_of_concept") }
func (c *call) cvssField() string { return cmp.Or(c.opts.CVSSField, "cvss_vector") }

func (c *call) findingJSON(f *finding) any {
	if f.raw != "" {
		return f.raw
	}
	o := object{
		"id": f.ID, "status": f.Status, "created_at": c.timestamp(f.Created), "title": c.text(f.Title), "description": c.text(f.Description),
		c.pocField(): c.text(f.PoC), "impact": c.text(f.Impact), "remediation": c.text(f.Remediation),
	}
	if f.Severity != "" {
		o["severity"] = f.Severity
	}
	c.putVector(o, f.Vector)
	c.opts.FindingUpdatedAt.put(o, "updated_at", c.timestamp(f.updated))
	c.opts.FindingSessionID.put(o, "session_id", f.SessionID)
	return c.withUnknownMembers(o)
}

func (c *call) putVector(o object, vector string) {
	switch c.opts.CVSS {
	case CVSSFlat:
		o[c.cvssField()] = orNull(vector)
	case CVSSLowerCase:
		o[c.cvssField()] = orNull(strings.ToLower(vector))
	case CVSSMalformed:
		o[c.cvssField()] = orNull(vector[:len(vector)/2])
	case CVSSNested:
		o["cvss"] = object{"source": "agent", "vector": orNull(vector)}
	case CVSSSeveral:
		o["cvss2_vector"], o["cvss3_vector"], o["cvss_v4_vector"] = "AV:L/AC:H/Au:M/C:P/I:N/A:N", nil, nil
		switch {
		case strings.HasPrefix(vector, "CVSS:4"):
			o["cvss_v4_vector"] = vector
		case strings.HasPrefix(vector, "CVSS:3"):
			o["cvss3_vector"] = vector
		default:
			o["cvss2_vector"] = orNull(vector)
		}
	case CVSSAbsent:
	}
}

func (c *call) listFindings(n *session) reply {
	n.findings = slices.DeleteFunc(n.findings, func(f *finding) bool { return f.deleted })
	shown := slices.DeleteFunc(slices.Clone(n.findings), func(f *finding) bool { return f.hidden })
	return childList(c, shown, func(f *finding) any {
		return c.opts.FindingRows.shorten(c.findingJSON(f), "description", c.pocField(), "impact", "remediation")
	})
}

func (c *call) getFinding(f *finding) reply { return ok(c.findingJSON(f)) }

func internalError() reply { return fail(http.StatusInternalServerError, "Internal Server Error") }

// editFinding changes the texts and the vector. It silently ignores other members, such as status.
func (c *call) editFinding(f *finding) reply {
	edited := f.Finding
	c.readNonEmpty("title", &edited.Title)
	c.readText("description", &edited.Description)
	c.readText(c.pocField(), &edited.PoC)
	c.readText("impact", &edited.Impact)
	c.readText("remediation", &edited.Remediation)
	c.readText(c.cvssField(), &edited.Vector)
	switch {
	case c.failed():
		return c.invalid()
	case f.raw != "":
		return internalError()
	}
	f.Finding = edited
	c.markChanged(f)
	return c.getFinding(f)
}

func (c *call) listHistory(f *finding) reply {
	history := slices.Clone(f.History)
	if c.opts.HistoryNewestFirst {
		slices.Reverse(history)
	}
	return childList(c, history, func(h HistoryItem) any {
		return c.withUnknownMembers(object{
			"id": h.ID, "status": h.Status, "actor_type": h.ActorType, "actor_username": c.text(h.Actor),
			"reason": c.text(h.Reason), "session_id": orNull(h.SessionID), "created_at": c.timestamp(h.At),
		})
	})
}

func (c *call) allowed(from, to string) bool {
	if c.opts.AllowMove != nil {
		return c.opts.AllowMove(from, to)
	}
	return from != to && (from != "OPEN" || to != "REMEDIATED")
}

func (c *call) transition(f *finding) reply {
	item := HistoryItem{ActorType: "integration", Actor: clientName}
	c.require("status", "reason")
	c.readEnum("status", &item.Status, "OPEN", "FALSE_POSITIVE", "IN_RETEST", "REMEDIATED", "ACCEPTED_RISK")
	c.readText("reason", &item.Reason)
	switch {
	case c.failed():
		return c.invalid()
	case f.raw != "":
		return internalError()
	case !c.allowed(f.Status, item.Status):
		return c.refuse(cmp.Or(c.opts.RefusalStatus, http.StatusConflict), fmt.Sprintf("Cannot move a finding from %s to %s", f.Status, item.Status))
	}
	c.setStatus(f, item)
	return reply{cmp.Or(c.opts.TransitionStatus, http.StatusOK), c.findingJSON(f)}
}
