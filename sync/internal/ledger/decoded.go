package ledger

import (
	"encoding/json"
	"reflect"
	"sync"
)

// A cycle reads the same few records again and again, and copying one is several
// times quicker than decoding it. They are found by their stored bytes, so none can be stale.
var decoded struct {
	sync.Mutex
	records map[stored]reflect.Value
	bytes   int
}

// maxDecoded is the stored size of the records that are kept, at which all are dropped.
const maxDecoded = 512 << 10

type stored struct {
	as   reflect.Type
	data string
}

// decodeRecord sets what into points at to a stored record, which it shares with nothing.
func decodeRecord(data []byte, into any) error {
	target := reflect.ValueOf(into).Elem()
	key := stored{target.Type(), string(data)}
	decoded.Lock()
	record, known := decoded.records[key]
	decoded.Unlock()
	if !known {
		record = reflect.New(key.as).Elem()
		if err := json.Unmarshal(expandNames(data), record.Addr().Interface()); err != nil {
			return err
		}
		decoded.Lock()
		if decoded.bytes += len(data); decoded.bytes > maxDecoded || decoded.records == nil {
			decoded.records, decoded.bytes = map[stored]reflect.Value{}, len(data)
		}
		decoded.records[key] = record
		decoded.Unlock()
	}
	target.Set(record)
	unshare(target)
	return nil
}

// unshare replaces all that JSON has allocated under v with copies.
func unshare(v reflect.Value) {
	switch kind := v.Kind(); {
	case kind == reflect.Struct:
		for i := range v.NumField() {
			unshare(v.Field(i))
		}
	case !v.CanSet():
	case kind == reflect.Pointer && !v.IsNil():
		v.Set(copyOf(v.Elem()).Addr())
	case kind == reflect.Interface && !v.IsNil():
		v.Set(copyOf(v.Elem()))
	case kind == reflect.Slice && !v.IsNil():
		v.Set(reflect.AppendSlice(reflect.MakeSlice(v.Type(), 0, v.Len()), v))
		fallthrough
	case kind == reflect.Array:
		for i := range v.Len() {
			unshare(v.Index(i))
		}
	case kind == reflect.Map && !v.IsNil():
		entries := reflect.MakeMapWithSize(v.Type(), v.Len())
		for entry := v.MapRange(); entry.Next(); {
			entries.SetMapIndex(entry.Key(), copyOf(entry.Value()))
		}
		v.Set(entries)
	}
}

func copyOf(v reflect.Value) reflect.Value {
	own := reflect.New(v.Type()).Elem()
	own.Set(v)
	unshare(own)
	return own
}
