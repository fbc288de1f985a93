package config

import (
	"errors"
	"fmt"
	"reflect"
	"strings"
	"text/template/parse"
)

var errNestedTemplate = errors.New("define, block and template are not supported; write the text in place, or share it with a YAML anchor")

// fieldCheck walks a template and finds misspelt fields, also in branches that the sample data does not
// reach. It also collects outputs and readsProject for the Template.
type fieldCheck struct {
	root         reflect.Type
	outputs      []parse.Node
	readsProject bool
	err          error
}

// node checks n. Inside with and range the dot is another value, whose fields only the run on sample data checks.
func (c *fieldCheck) node(n parse.Node, dotIsRoot bool) {
	switch n := n.(type) {
	case *parse.ListNode:
		if n != nil {
			for _, child := range n.Nodes {
				c.node(child, dotIsRoot)
			}
		}
	case *parse.TextNode:
		c.outputs = append(c.outputs, n)
	case *parse.ActionNode:
		c.outputs = append(c.outputs, n)
		c.node(n.Pipe, dotIsRoot)
	case *parse.PipeNode:
		for _, command := range n.Cmds {
			for _, arg := range command.Args {
				c.node(arg, dotIsRoot)
			}
		}
	case *parse.ChainNode:
		c.node(n.Node, dotIsRoot)
	case *parse.IfNode:
		c.branch(&n.BranchNode, dotIsRoot, dotIsRoot)
	case *parse.WithNode:
		c.branch(&n.BranchNode, dotIsRoot, false)
	case *parse.RangeNode:
		// Ranging over a number could run for ever without any output.
		if !strings.HasSuffix(n.Pipe.String(), ".Metadata") {
			c.err = errors.New("range works only on .Project.Metadata; remove it")
		}
		c.branch(&n.BranchNode, dotIsRoot, false)
	case *parse.TemplateNode:
		c.err = errNestedTemplate
	case *parse.DotNode:
		c.readsProject = c.readsProject || dotIsRoot
	case *parse.FieldNode:
		if dotIsRoot {
			c.chain(n.Ident)
		}
	case *parse.VariableNode:
		if n.Ident[0] == "$" {
			c.chain(n.Ident[1:])
		}
	}
}

func (c *fieldCheck) branch(n *parse.BranchNode, outside, inside bool) {
	c.node(n.Pipe, outside)
	c.node(n.List, inside)
	c.node(n.ElseList, outside)
}

func (c *fieldCheck) chain(names []string) {
	if len(names) == 0 || names[0] == "Project" && strings.Join(names, ".") != "Project.ID" {
		c.readsProject = true
	}
	at := c.root
	for i, name := range names {
		if at.Kind() == reflect.Map && i < len(names)-1 {
			c.err = fmt.Errorf("nested metadata has dotted keys; write {{index .Project.Metadata %q}}", strings.Join(names[i:], "."))
		}
		if at.Kind() == reflect.Map {
			return
		}
		if at.Kind() != reflect.Struct {
			c.err = fmt.Errorf(".%s has no fields; remove .%s", strings.Join(names[:i], "."), name)
			return
		}
		field, ok := at.FieldByName(name)
		if !ok {
			var known []string
			for _, f := range reflect.VisibleFields(at) {
				known = append(known, f.Name)
			}
			c.err = fmt.Errorf("the template has the unknown field .%s; %s", strings.Join(names[:i+1], "."), suggest(name, known))
			return
		}
		at = field.Type
	}
}
