// Typed components, and systems written as functions of spans. Include <throng.hpp>.

#pragma once

#include <array>
#include <initializer_list>
#include <tuple>
#include <type_traits>
#include <vector>

#include "objects.generated.hpp"

// Defines a struct and declares it to Throng. Each field is `(name, type)`. The type is a bool, a
// fixed-width number, a handle, a stub id, a token, a THRONG_ENUM, or a std::array of one of these.
//
//     THRONG_COMPONENT(Health, (points, float), (scars, std::array<uint16_t, 3>));
#define THRONG_COMPONENT(Name, ...)                                                             \
    struct Name {                                                                               \
        THRONG_EACH(THRONG_MEMBER, __VA_ARGS__)                                                 \
        static ThrongStatus declare(ThrongType* declared) {                                     \
            using Self [[maybe_unused]] = Name;                                                 \
            const std::initializer_list<ThrongField> fields = {                                 \
                THRONG_EACH(THRONG_FIELD, __VA_ARGS__)};                                        \
            const uint32_t size = fields.size() == 0 ? 0 : sizeof(Name);                        \
            return throng_type_declare(#Name, size, fields.begin(), fields.size(), declared);   \
        }                                                                                       \
    }

// Defines an enum for use in a THRONG_COMPONENT. Values are saved by the names of their variants.
#define THRONG_ENUM(Name, ...)                                           \
    enum class Name : uint8_t;                                           \
    constexpr const char* throng_variants(Name) { return #__VA_ARGS__; } \
    enum class Name : uint8_t { __VA_ARGS__ }

#define THRONG_MEMBER(name, ...) __VA_ARGS__ name{};
#define THRONG_FIELD(name, ...) throng::detail::field<__VA_ARGS__>(#name, offsetof(Self, name)),

// Applies a macro to each of up to 64 parenthesised arguments.
#define THRONG_EACH(apply, ...) __VA_OPT__(THRONG_SCAN64(THRONG_FIRST(apply, __VA_ARGS__)))
#define THRONG_FIRST(apply, first, ...) apply first __VA_OPT__(THRONG_REST THRONG_BRACKETS(apply, __VA_ARGS__))
#define THRONG_REST() THRONG_FIRST
#define THRONG_BRACKETS ()
#define THRONG_SCAN64(...) THRONG_SCAN16(THRONG_SCAN16(THRONG_SCAN16(THRONG_SCAN16(__VA_ARGS__))))
#define THRONG_SCAN16(...) THRONG_SCAN4(THRONG_SCAN4(THRONG_SCAN4(THRONG_SCAN4(__VA_ARGS__))))
#define THRONG_SCAN4(...) THRONG_SCAN(THRONG_SCAN(THRONG_SCAN(THRONG_SCAN(__VA_ARGS__))))
#define THRONG_SCAN(...) __VA_ARGS__

namespace throng {

namespace detail {

// In the order of ThrongScalar.
using Scalars = std::tuple<bool, uint8_t, uint16_t, uint32_t, uint64_t, int8_t, int16_t, int32_t, int64_t,
                           float, double, ThrongHandle, ThrongStubId, ThrongToken>;

template <class T, ThrongScalar index = 0>
ThrongField field(const char* path, uint32_t offset) {
    if constexpr (requires { std::tuple_size<T>::value; }) {
        ThrongField items = field<typename T::value_type>(path, offset);
        items.count *= std::tuple_size_v<T>;
        return items;
    } else if constexpr (index == THRONG_SCALAR_ENUM) {
        static_assert(requires { throng_variants(T{}); }, "this type cannot be a field of a component");
        return {path, offset, 1, index, throng_variants(T{})};
    } else if constexpr (std::is_same_v<T, std::tuple_element_t<index, Scalars>>) {
        return {path, offset, 1, index, nullptr};
    } else {
        return field<T, index + 1>(path, offset);
    }
}

}  // namespace detail

// Returns the type id of a THRONG_COMPONENT, or of a struct generated from a Rust declaration.
template <class T>
ThrongType type() {
    static const ThrongType declared = [] {
        ThrongType made{};
        if constexpr (requires { T::declare(&made); }) {
            Result<void>(T::declare(&made)).value();
        } else {
            Result<void>(throng_declare(static_cast<const T*>(nullptr), &made)).value();
        }
        return made;
    }();
    return declared;
}

// Wraps a pointer to a value, to pass it to a call. The value must outlive the call.
template <class T>
ThrongValue value(const T& of) {
    return {type<T>(), &of};
}

template <class T>
ThrongTerm term(ThrongUse does) {
    return {does, type<std::remove_const_t<T>>()};
}

// Returns a component of a stub or entity, or null. The pointer is valid until the world next changes.
template <class T>
T* get(const World& world, ThrongHandle target) {
    const Result<void*> found = world.get(target, type<T>());
    return found ? static_cast<T*>(found.value()) : nullptr;
}

template <class... T>
Result<ThrongHandle> spawn(const World& world, const T&... values) {
    const std::array<ThrongValue, sizeof...(T)> all = {value(values)...};
    const auto made = world.spawn(all, 1, THRONG_PHASES_ALL);
    return {made.status(), made ? made.value()[0] : ThrongHandle{}};
}

// A system parameter for a resource. The system writes the resource unless T is const.
template <class T>
struct Resource {
    T* pointer;
    T* operator->() const { return pointer; }
};

// A system parameter for a message. The system is called once for each message of type T.
template <class T>
struct Message {
    const T* pointer;
    const T* operator->() const { return pointer; }
};

namespace detail {

template <class T>
struct Parameter;

template <class T>
struct Parameter<std::span<T>> {
    static ThrongTerm declare() { return term<T>(std::is_const_v<T> ? THRONG_USE_READ : THRONG_USE_WRITE); }
    static std::span<T> from(void* column, size_t count) { return {static_cast<T*>(column), count}; }
};

template <class T>
struct Parameter<Resource<T>> {
    static ThrongTerm declare() {
        return term<T>(std::is_const_v<T> ? THRONG_USE_READ_RESOURCE : THRONG_USE_WRITE_RESOURCE);
    }
    static Resource<T> from(void* column, size_t) { return {static_cast<T*>(column)}; }
};

template <class T>
struct Parameter<Message<T>> {
    static ThrongTerm declare() { return term<T>(THRONG_USE_RECEIVE); }
    static Message<T> from(void* column, size_t) { return {static_cast<const T*>(column)}; }
};

template <class... P>
void call(void* user, const ThrongBatch* raw) noexcept {
    const Batch batch{*raw};
    const auto system = reinterpret_cast<void (*)(const Batch&, P...)>(user);
    [&]<size_t... index>(std::index_sequence<index...>) {
        system(batch, Parameter<P>::from(batch.columns.items[index], batch.count)...);
    }(std::index_sequence_for<P...>{});
}

}  // namespace detail

// Adds a system: a function that takes the batch, and then spans, resources and at most one message.
// `more` lists its other terms: filters, and what it sends and changes. The function must not throw.
template <class... P>
Result<void> add_system(const World& world, ThrongPhase phase, const char* name,
                        void (*system)(const Batch&, P...), std::initializer_list<ThrongTerm> more = {}) {
    std::vector<ThrongTerm> terms = {detail::Parameter<P>::declare()...};
    terms.insert(terms.end(), more);
    ThrongSystemOptions options = throng_default_system_options();
    options.phase = phase;
    options.name = name;
    return world.add_system(options, terms, detail::call<P...>, reinterpret_cast<void*>(system));
}

}  // namespace throng
