package platform

import (
	"cmp"
	"strings"

	"github.com/findingsync/findingsync/internal/model"
	cvss20 "github.com/pandatix/go-cvss/20"
	cvss30 "github.com/pandatix/go-cvss/30"
	cvss31 "github.com/pandatix/go-cvss/31"
	cvss40 "github.com/pandatix/go-cvss/40"
)

// vector is a valid CVSS vector. The zero value is none.
type vector struct {
	text    string
	version int // 20, 30, 31 or 40
	score   float64
	member  string // the dotted path of the JSON member that holds it
}

func (v vector) severity() model.Severity {
	switch {
	case v.text == "":
		return model.Unknown
	case v.score >= 9 && v.version > 20: // the scale of CVSS 2.0 ends at high
		return model.Critical
	case v.score >= 7:
		return model.High
	case v.score >= 4:
		return model.Medium
	case v.score > 0:
		return model.Low
	}
	return model.Info
}

// bestVector returns the finding's vector of the newest CVSS version, and among those the one with the highest score.
func (f *fieldNames) bestVector(o object) vector {
	var best vector
	if f.cvss != "" {
		value, _ := o.lookup(f.cvss)
		best.search(f.cvss, value, true, 1)
	} else {
		best.search("", map[string]any(o), false, 0)
	}
	return best
}

// search replaces v with any better vector inside value. Strings are tried only if inCVSS is set, which it
// is below any member with cvss in its name.
func (v *vector) search(path string, value any, inCVSS bool, depth int) {
	if depth > maxDepth {
		return
	}
	switch value := value.(type) {
	case string:
		if !inCVSS {
			return
		}
		found := parseVector(value)
		found.member = path
		if found.text != "" && cmp.Or(cmp.Compare(found.version, v.version), cmp.Compare(found.score, v.score), cmp.Compare(v.member, path)) > 0 {
			*v = found
		}
	case []any:
		for _, item := range value {
			v.search(path, item, inCVSS, depth+1)
		}
	case map[string]any:
		if path != "" {
			path += "."
		}
		for name, inner := range value {
			v.search(path+name, inner, inCVSS || strings.Contains(strings.ToLower(name), "cvss"), depth+1)
		}
	}
}

// mixedCase restores the few names and values of CVSS that are not upper case.
var (
	mixedCase20 = strings.NewReplacer("/AU:", "/Au:")
	mixedCase40 = strings.NewReplacer("/U:CLEAR", "/U:Clear", "/U:GREEN", "/U:Green", "/U:AMBER", "/U:Amber", "/U:RED", "/U:Red")
)

// parseVector accepts any letter case, spaces, brackets and a missing CVSS prefix.
func parseVector(text string) vector {
	if len(text) > 512 {
		return vector{}
	}
	text = strings.Trim(strings.ToUpper(strings.Join(strings.Fields(text), "")), "()/")
	if !strings.HasPrefix(text, "CVSS") {
		switch {
		case strings.Contains(text, "/AT:"):
			text = "CVSS:4.0/" + text
		case strings.Contains(text, "/PR:"):
			text = "CVSS:3.1/" + text
		}
	}
	switch {
	case strings.HasPrefix(text, "CVSS:4.0/"):
		if v, err := cvss40.ParseVector(mixedCase40.Replace(text)); err == nil {
			return vector{text: v.Vector(), version: 40, score: v.Score()}
		}
	case strings.HasPrefix(text, "CVSS:3.1/"):
		if v, err := cvss31.ParseVector(text); err == nil {
			return vector{text: v.Vector(), version: 31, score: v.BaseScore()}
		}
	case strings.HasPrefix(text, "CVSS:3.0/"):
		if v, err := cvss30.ParseVector(text); err == nil {
			return vector{text: v.Vector(), version: 30, score: v.BaseScore()}
		}
	default:
		text = strings.TrimPrefix(strings.TrimPrefix(text, "CVSS:2.0/"), "CVSS2#")
		if v, err := cvss20.ParseVector(mixedCase20.Replace(text)); err == nil {
			return vector{text: v.Vector(), version: 20, score: v.BaseScore()}
		}
	}
	return vector{}
}
