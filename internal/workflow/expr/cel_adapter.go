package expr

import (
	"iter"
	"reflect"
	"strings"

	"cel.dev/cel-go/common/types"
	"cel.dev/cel-go/common/types/ref"
	"cel.dev/cel-go/common/types/traits"
)

// valueAdapter converts Values to CEL lazily, one level at a time, so the cost of an access is independent of their
// size.
type valueAdapter struct{}

func (valueAdapter) NativeToValue(native any) ref.Val {
	if v, ok := native.(Value); ok {
		return v.toCEL()
	}
	return types.DefaultTypeAdapter.NativeToValue(native)
}

func (v Value) toCEL() ref.Val {
	switch v.Kind() {
	case KindNull:
		return types.NullValue
	case KindArray:
		return &arrayView{collectionView{v}}
	case KindObject:
		return &objectView{collectionView: collectionView{v}}
	default:
		return v.scalar
	}
}

// valueWrapper is a CEL list or map that wraps a Value.
type valueWrapper interface{ unwrapValue() Value }

// collectionView is the common part of arrayView and objectView. It must stay small: a loop allocates one per item.
type collectionView struct{ source Value }

// container is the common interface of CEL's lists and maps.
type container interface {
	ref.Val
	traits.Container
	traits.Indexer
}

// toDynamicContainer returns CEL's slower, reflection-based wrapper of the data, for rarely used operations.
func (v *collectionView) toDynamicContainer() container {
	if v.source.Kind() == KindArray {
		return types.NewDynamicList(valueAdapter{}, v.source.collection.items)
	}
	return types.NewDynamicMap(valueAdapter{}, v.source.collection.fields)
}

func (v *collectionView) unwrapValue() Value      { return v.source }
func (v *collectionView) String() string          { return v.source.ToText() }
func (v *collectionView) IsZeroValue() bool       { return v.source.Len() == 0 }
func (v *collectionView) Size() ref.Val           { return types.Int(v.source.Len()) }
func (v *collectionView) Value() any              { return v.source }
func (v *collectionView) Get(key ref.Val) ref.Val { return v.toDynamicContainer().Get(key) }
func (v *collectionView) Contains(member ref.Val) ref.Val {
	return v.toDynamicContainer().Contains(member)
}
func (v *collectionView) ConvertToType(to ref.Type) ref.Val {
	return v.toDynamicContainer().ConvertToType(to)
}
func (v *collectionView) ConvertToNative(to reflect.Type) (any, error) {
	return v.toDynamicContainer().ConvertToNative(to)
}

func (v *collectionView) Equal(other ref.Val) ref.Val {
	if o, ok := other.(valueWrapper); ok {
		return types.Bool(v.source.Equal(o.unwrapValue()))
	}
	return v.toDynamicContainer().Equal(other)
}

type arrayView struct{ collectionView }

func (a *arrayView) Type() ref.Type            { return types.ListType }
func (a *arrayView) Add(other ref.Val) ref.Val { return a.toDynamicList().Add(other) }
func (a *arrayView) Iterator() traits.Iterator { return a.toDynamicList().Iterator() }
func (a *arrayView) toDynamicList() traits.Lister {
	return types.NewDynamicList(valueAdapter{}, a.source.collection.items)
}

func (a *arrayView) Get(index ref.Val) ref.Val {
	if i, ok := index.(types.Int); ok && i >= 0 && int(i) < a.source.Len() {
		return a.source.GetItem(int(i)).toCEL()
	}
	return a.collectionView.Get(index)
}

// objectRole marks the objects event and event.headers, so that header lookup is case-insensitive.
type objectRole int

const (
	roleEvent objectRole = iota + 1
	roleHeaders
)

type objectView struct {
	collectionView
	role objectRole
}

func setRole(val ref.Val, r objectRole) ref.Val {
	if object, ok := val.(*objectView); ok {
		object.role = r
	}
	return val
}

func (o *objectView) Type() ref.Type { return types.MapType }

func (o *objectView) Iterator() traits.Iterator {
	return types.NewStringList(valueAdapter{}, o.source.collection.keys).Iterator()
}

func (o *objectView) Get(key ref.Val) ref.Val {
	if field, ok := o.Find(key); ok {
		return field
	}
	return o.collectionView.Get(key)
}

func (o *objectView) Find(key ref.Val) (ref.Val, bool) {
	name, ok := key.(types.String)
	if !ok {
		return nil, false
	}
	if o.role == roleHeaders {
		name = types.String(strings.ToLower(string(name)))
	}
	field, ok := o.source.GetField(string(name))
	if !ok {
		return nil, false
	}
	if o.role == roleEvent && name == "headers" {
		return setRole(field.toCEL(), roleHeaders), true
	}
	return field.toCEL(), true
}

// longInteger is the digits of a JSON integer beyond 64 bits. It passes through expressions unchanged.
type longInteger string

var longIntegerType = types.NewOpaqueType("long integer")

func (n longInteger) Type() ref.Type              { return longIntegerType }
func (n longInteger) Value() any                  { return string(n) }
func (n longInteger) Equal(other ref.Val) ref.Val { return types.Bool(other == ref.Val(n)) }

func (n longInteger) ConvertToNative(to reflect.Type) (any, error) {
	return types.String(n).ConvertToNative(to)
}

func (n longInteger) ConvertToType(to ref.Type) ref.Val {
	if to == types.TypeType {
		return longIntegerType
	}
	return types.String(n).ConvertToType(to)
}

// iterateMembers yields the items of a list or the keys of a map.
func iterateMembers(iterable traits.Iterable) iter.Seq[ref.Val] {
	return func(yield func(ref.Val) bool) {
		if array, ok := iterable.(*arrayView); ok {
			for _, item := range array.source.collection.items {
				if !yield(item.toCEL()) {
					return
				}
			}
			return
		}
		for it := iterable.Iterator(); it.HasNext() == types.True; {
			if !yield(it.Next()) {
				return
			}
		}
	}
}
