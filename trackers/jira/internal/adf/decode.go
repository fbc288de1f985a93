package adf

import (
	"bytes"
	"errors"
	"io"
	"slices"

	jsonv2 "github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
)

var errMisfit = errors.New("not an ADF node")

// decoder reads nodes token by token. Every ticket that is read has a hundred or so, and
// json.Unmarshal takes about three times as long, much of it to grow their slices.
type decoder struct {
	*jsontext.Decoder
	// open has the nodes so far of all the lists that are being read.
	open []Node
}

// decode is json.Unmarshal for a document, except that the case of a member's name matters.
func decode(raw []byte) (doc Node, err error) {
	d := decoder{
		Decoder: jsontext.NewDecoder(bytes.NewBuffer(raw), jsontext.AllowDuplicateNames(true), jsontext.AllowInvalidUTF8(true)),
		open:    make([]Node, 0, 32),
	}
	if doc, err = d.node(); err != nil {
		return doc, err
	}
	if _, err := d.ReadToken(); !errors.Is(err, io.EOF) {
		return doc, errMisfit
	}
	return doc, nil
}

// next reads a token that must be null or of the given kind, and reports whether it is of that kind.
func (d *decoder) next(kind jsontext.Kind) (token jsontext.Token, present bool, err error) {
	if token, err = d.ReadToken(); err == nil && token.Kind() != kind && token.Kind() != jsontext.KindNull {
		err = errMisfit
	}
	return token, token.Kind() == kind, err
}

func (d *decoder) node() (n Node, err error) {
	if _, present, err := d.next(jsontext.KindBeginObject); !present {
		return n, err
	}
	for err == nil {
		var name jsontext.Token
		if name, err = d.ReadToken(); err != nil || name.Kind() == jsontext.KindEndObject {
			break
		}
		switch name.String() {
		case "type":
			n.Type, err = d.text()
		case "text":
			n.Text, err = d.text()
		case "content":
			n.Content, err = d.nodes()
		case "marks":
			n.Marks, err = d.nodes()
		case "attrs":
			n.Attrs, err = value[map[string]any](d)
		case "version":
			n.Version, err = value[int](d)
		default:
			err = d.SkipValue()
		}
	}
	return n, err
}

func (d *decoder) nodes() ([]Node, error) {
	if _, present, err := d.next(jsontext.KindBeginArray); !present {
		return nil, err
	}
	start := len(d.open)
	for d.PeekKind() != jsontext.KindEndArray {
		n, err := d.node()
		if err != nil {
			return nil, err
		}
		d.open = append(d.open, n)
	}
	nodes := slices.Clone(d.open[start:])
	d.open = d.open[:start]
	_, err := d.ReadToken()
	return nodes, err
}

func (d *decoder) text() (string, error) {
	token, present, err := d.next(jsontext.KindString)
	if !present {
		return "", err
	}
	return token.String(), nil
}

func value[T any](d *decoder) (v T, err error) {
	err = jsonv2.UnmarshalDecode(d.Decoder, &v)
	return v, err
}
