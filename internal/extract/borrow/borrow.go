// Package borrow lends strings that share the memory of a buffer, which is reused afterwards.
// Copying each page's text instead would leave the garbage collector nearly as much work as extraction itself.
//
// All of extraction's unsafe code is here. Strings can be borrowed only inside Run, and Run
// copies every borrowed string that its result holds, so no caller has to remember to.
package borrow

import (
	"reflect"
	"strings"
	"unsafe"
)

// Lender lends strings for the length of one Run. A nil Lender makes copies.
type Lender struct {
	buffers [][]byte
}

// Run calls read, and returns its result with copies in place of any borrowed strings.
// The result must hold no cycle, function or channel, and must be read's only output.
func Run[T any](read func(*Lender) T) T {
	var l Lender
	result := read(&l)
	l.detach(reflect.ValueOf(&result).Elem())
	return result
}

// String returns buffer[from:] without copying it. Those bytes must not change until Run returns.
func (l *Lender) String(buffer []byte, from int) string {
	if l == nil || from == len(buffer) {
		return string(buffer[from:])
	}
	text := unsafe.String(&buffer[from], len(buffer)-from)
	if !l.lent(text) {
		l.buffers = append(l.buffers, buffer[:cap(buffer)])
	}
	return text
}

// lent reports whether text points into one of the buffers.
func (l *Lender) lent(text string) bool {
	address := uintptr(unsafe.Pointer(unsafe.StringData(text)))
	for _, buffer := range l.buffers {
		if address-uintptr(unsafe.Pointer(&buffer[0])) < uintptr(len(buffer)) {
			return true
		}
	}
	return false
}

// detach replaces the borrowed strings in an addressable value, and reports whether there were any.
// It writes nothing else, so the value may share data with other goroutines.
func (l *Lender) detach(v reflect.Value) (changed bool) {
	switch v.Kind() {
	case reflect.String:
		changed = l.lent(v.String())
		if changed {
			writable(v).SetString(strings.Clone(v.String()))
		}
	case reflect.Struct:
		for i := range v.NumField() {
			changed = l.detach(v.Field(i)) || changed
		}
	case reflect.Slice, reflect.Array:
		if v.Type().Elem().Kind() == reflect.Uint8 {
			return false
		}
		for i := range v.Len() {
			changed = l.detach(v.Index(i)) || changed
		}
	case reflect.Pointer:
		return !v.IsNil() && l.detach(v.Elem())
	case reflect.Interface:
		if !v.IsNil() {
			var held reflect.Value
			held, changed = l.detachCopy(writable(v).Elem())
			if changed {
				writable(v).Set(held)
			}
		}
	case reflect.Map:
		return v.Len() > 0 && l.detachMap(writable(v))
	default:
	}
	return changed
}

func (l *Lender) detachMap(m reflect.Value) (changed bool) {
	for key, value := range m.Seq2() {
		key, keyChanged := l.detachCopy(key)
		value, valueChanged := l.detachCopy(value)
		if keyChanged || valueChanged {
			// Storing under an equal key replaces the key's memory too.
			m.SetMapIndex(key, value)
			changed = true
		}
	}
	return changed
}

// detachCopy is detach for what a map or an interface holds, which cannot be changed in place.
func (l *Lender) detachCopy(v reflect.Value) (copied reflect.Value, changed bool) {
	copied = reflect.New(v.Type()).Elem()
	copied.Set(v)
	return copied, l.detach(copied)
}

// writable lifts reflection's ban on changing unexported fields, such as those of a URL.
func writable(v reflect.Value) reflect.Value {
	return reflect.NewAt(v.Type(), unsafe.Pointer(v.UnsafeAddr())).Elem()
}
