// In C++, each kind of id is a distinct type.
#ifdef __cplusplus
#define THRONG_ID(name, bits) enum class name : bits {}
#define THRONG_AS(name, value) static_cast<name>(value)
#else
#define THRONG_ID(name, bits) typedef bits name
#define THRONG_AS(name, value) ((name)(value))
#endif

// Returns the error message of the last call that failed on this thread. The pointer is never null,
// and the text is valid until the next failure on this thread.
const char* throng_message(void);
