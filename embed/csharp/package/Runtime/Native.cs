using System;
using System.Runtime.InteropServices;

namespace Throng
{
    /// <summary>Thrown when a call fails. The call has changed nothing.</summary>
    public sealed class ThrongException : Exception
    {
        internal ThrongException(Status status, string message) : base(message) => Status = status;

        /// <summary>The kind of failure.</summary>
        public Status Status { get; }
    }

    internal static unsafe partial class Native
    {
#if UNITY_IOS && !UNITY_EDITOR
        private const string Library = "__Internal";
#else
        private const string Library = "throng_c";
#endif

        [DllImport(Library, CallingConvention = CallingConvention.Cdecl)]
        private static extern IntPtr throng_message();

        internal static void Check(Status status)
        {
            if (status != Status.Ok)
            {
                throw new ThrongException(status, Marshal.PtrToStringUTF8(throng_message()));
            }
        }

        internal static bool Found(Status status)
        {
            if (status == Status.NotFound)
            {
                return false;
            }
            Check(status);
            return true;
        }
    }

    public static partial class Library
    {
        /// <summary>Whether the process is 64-bit, and the native library is new enough for these bindings.</summary>
        public static bool IsCompatible => IntPtr.Size == 8 && GetVersion().ApiLevel >= Native.ApiLevel;
    }
}
