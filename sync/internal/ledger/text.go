package ledger

import (
	"bytes"
	"compress/flate"
	"encoding/json"
	"io"
	"sync"

	"github.com/findingsync/findingsync/sync/internal/record"
)

const textTable = "findings.text"

var (
	deflaters = sync.Pool{New: func() any {
		w, _ := flate.NewWriter(nil, flate.BestSpeed) // fails only for a bad level
		return w
	}}
	inflaters = sync.Pool{New: func() any { return flate.NewReader(nil) }}
)

// Pack returns a finding's text as it is stored. Text of about a page would
// otherwise waste half a page each.
func Pack(text record.Text) []byte {
	var packed bytes.Buffer
	w := deflaters.Get().(*flate.Writer)
	defer deflaters.Put(w)
	w.Reset(&packed)
	encoder := json.NewEncoder(w)
	encoder.SetEscapeHTML(false)
	// Neither strings nor a buffer can make these fail.
	_ = encoder.Encode(text)
	_ = w.Close()
	return packed.Bytes()
}

// PutText stores the result of Pack for a finding.
func (tx *Tx) PutText(finding uint64, packed []byte) { tx.put(textTable, seqKey(finding), packed) }

// Text returns a finding's text.
func (tx *Tx) Text(finding uint64) (text record.Text) {
	r := inflaters.Get().(io.ReadCloser)
	defer inflaters.Put(r)
	err := r.(flate.Resetter).Reset(bytes.NewReader(tx.tx.Get(textTable, seqKey(finding))), nil)
	if err != nil || json.NewDecoder(r).Decode(&text) != nil {
		tx.damaged(textTable)
	}
	return text
}
