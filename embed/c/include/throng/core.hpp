// The base of the generated classes. Include <throng.hpp>.

#pragma once

#include <throng.h>

#include <cstddef>
#include <cstdio>
#include <cstdlib>
#include <span>
#include <stdexcept>
#include <utility>

// Lets a list be used in a range-based for loop.
template <class List>
concept ThrongList = requires(const List& list) { list.items + list.count; };

template <ThrongList List>
auto begin(const List& list) {
    return list.items;
}

template <ThrongList List>
auto end(const List& list) {
    return list.items + list.count;
}

namespace throng {

template <ThrongList List>
auto span(const List& list) {
    return std::span(list.items, list.count);
}

// Thrown by `Result::value` if the call failed.
struct Error : std::runtime_error {
    explicit Error(ThrongStatus cause) : std::runtime_error(throng_message()), status(cause) {}
    ThrongStatus status;
};

template <class T>
class Result;

// The result of a call. Test it as a bool, or call `value`. If the call failed, `value` throws an
// Error; with exceptions disabled, it prints the message and aborts.
template <>
class [[nodiscard]] Result<void> {
public:
    Result(ThrongStatus status) : status_(status) {}

    explicit operator bool() const { return status_ == THRONG_STATUS_OK; }
    ThrongStatus status() const { return status_; }

    void value() const {
        if (*this) return;
#if defined(__cpp_exceptions) || defined(_CPPUNWIND)
        throw Error(status_);
#else
        std::fprintf(stderr, "throng: %s\n", throng_message());
        std::abort();
#endif
    }

private:
    ThrongStatus status_;
};

template <class T>
class [[nodiscard]] Result : private Result<void> {
public:
    Result(ThrongStatus status, T made) : Result<void>(status), value_(std::move(made)) {}

    using Result<void>::operator bool;
    using Result<void>::status;

    const T& value() const& {
        Result<void>::value();
        return value_;
    }

    T value() && {
        Result<void>::value();
        return std::move(value_);
    }

    const T* operator->() const {
        Result<void>::value();
        return &value_;
    }

private:
    T value_;
};

// Owns an object's id, and destroys the object in its destructor.
template <class Id, ThrongStatus (*destroy)(Id)>
class Owned {
public:
    Owned() = default;
    explicit Owned(Id id) : id_(id) {}
    Owned(Owned&& other) noexcept : id_(other.release()) {}
    ~Owned() { destroy(id_); }

    Owned& operator=(Owned&& other) noexcept {
        destroy(std::exchange(id_, other.release()));
        return *this;
    }

    Id id() const { return id_; }
    Id release() { return std::exchange(id_, Id{}); }

private:
    Id id_{};
};

}  // namespace throng
