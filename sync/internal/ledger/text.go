package ledger

import (
	"bytes"
	"encoding/binary"
	"encoding/json"
	"io"
	"slices"
	"sync"

	jsonv2 "github.com/go-json-experiment/json"
	"github.com/klauspost/compress/flate"

	"github.com/findingsync/findingsync/sync/internal/record"
)

const (
	textTable = "findings.text"
	// textPiece is the most bytes stored under one key. A whole text is about half
	// a page, so unsplit texts would often leave half of each page empty.
	textPiece = 640
)

var (
	deflaters = sync.Pool{New: func() any {
		w, _ := flate.NewWriter(nil, flate.BestSpeed) // fails only for a bad level
		return w
	}}
	inflaters = sync.Pool{New: func() any { return &inflater{reader: flate.NewReader(nil)} }}
)

// inflater is a reader with room for its input and output.
type inflater struct {
	reader        io.Reader
	packed, plain bytes.Buffer
}

// Pack compresses a finding's text for PutText.
func Pack(text record.Text) []byte {
	packed := bytes.NewBuffer(make([]byte, 0, 4*textPiece))
	w := deflaters.Get().(*flate.Writer)
	defer deflaters.Put(w)
	w.Reset(packed)
	encoder := json.NewEncoder(w)
	encoder.SetEscapeHTML(false)
	// Neither strings nor a buffer can make these fail.
	_ = encoder.Encode(text)
	_ = w.Close()
	return packed.Bytes()
}

// PutText stores the result of Pack for a finding.
func (tx *Tx) PutText(finding uint64, packed []byte) {
	key := func(piece uint32) []byte { return binary.BigEndian.AppendUint32(seqKey(finding), piece) }
	var pieces uint32
	for piece := range slices.Chunk(packed, textPiece) {
		tx.put(textTable, key(pieces), piece)
		pieces++
	}
	tx.tx.Scan(textTable, seqKey(finding), key(pieces), func(leftover, _ []byte) bool {
		tx.delete(textTable, leftover)
		return true
	})
}

// Text returns a finding's text.
func (tx *Tx) Text(finding uint64) (text record.Text) {
	in := inflaters.Get().(*inflater)
	defer inflaters.Put(in)
	in.packed.Reset()
	in.plain.Reset()
	tx.tx.Scan(textTable, seqKey(finding), nil, func(_, piece []byte) bool {
		in.packed.Write(piece)
		return true
	})
	err := in.reader.(flate.Resetter).Reset(&in.packed, nil)
	if err == nil {
		_, err = io.Copy(&in.plain, in.reader)
	}
	if err != nil || jsonv2.Unmarshal(in.plain.Bytes(), &text, asStored) != nil {
		tx.damaged(textTable)
	}
	return text
}
