package jirasim

import (
	"encoding/json"
	"slices"
	"strconv"
	"strings"
)

// appFields are the optional fields that Options.AppFields puts on the screens.
var appFields = []Field{
	{ID: "customfield_10900", Name: "Cost Centre", Type: AppSelect, Options: []string{"Upkeep", "Growth"}},
	{ID: "customfield_10901", Name: "Colour", Type: BareSelect, Options: []string{"red", "blue"}},
}

// customFields returns a project's custom fields, with those that apps add to every project.
func customFields(opt *Options, p *project) []Field {
	if opt.AppFields {
		return slices.Concat(p.Fields, appFields)
	}
	return p.Fields
}

// key returns what errors about the field are listed under. Only an app's field has a key that is not its id.
func (f Field) key() string {
	if f.Type == AppSelect {
		return "io.sandbox.jira__" + strings.ToLower(strings.ReplaceAll(f.Name, " ", "-"))
	}
	return f.ID
}

// appOption is the option of an AppSelect at an index. The ids are 7, 9, 11 and so on.
func appOption(f Field, index int) object {
	return object{"id": 7 + 2*index, "value": f.Options[index]}
}

// acceptAppOption validates the value of an AppSelect, which is an option's id as a bare number.
func (f *form) acceptAppOption(field Field, raw json.RawMessage) object {
	for i := range field.Options {
		if option := appOption(field, i); string(raw) == strconv.Itoa(option["id"].(int)) {
			return option
		}
	}
	f.reject(field.key(), "Can not deserialize instance of java.lang.Long.")
	return nil
}

// addOddMembers gives a reply the members of Options.OddMembers. It returns a copy.
func addOddMembers(body any) any {
	var copied any
	must(json.Unmarshal(encode(body), &copied) == nil, "a reply is not JSON")
	var visit func(any)
	visit = func(value any) {
		switch v := value.(type) {
		case []any:
			for _, element := range v {
				visit(element)
			}
		case object:
			for _, member := range v {
				visit(member)
			}
			switch {
			case v["statusCategory"] != nil:
				v["value"], v["children"], v["subtask"] = object{"rank": 1}, 0, "no"
			case v["displayName"] != nil:
				v["displayName"] = []any{v["displayName"]}
			case v["operations"] != nil && v["allowedValues"] == nil:
				v["allowedValues"], v["schema"].(object)["configuration"] = object{}, []int{1}
			case v["items"] != nil && v["created"] != nil:
				v["items"] = append(v["items"].([]any), object{"field": "Sprint", "fieldtype": "custom", "from": 3, "to": []int{3, 4}, "toString": object{}})
			}
		}
	}
	visit(copied)
	return copied
}
