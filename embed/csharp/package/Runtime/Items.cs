using System;
using System.Collections.Generic;
using System.Runtime.InteropServices;
using System.Text;

namespace Throng
{
    /// <summary>A list in native memory. A frame's lists are valid until the world's next step.</summary>
    [StructLayout(LayoutKind.Sequential)]
    public readonly unsafe struct Items<T> where T : unmanaged
    {
        private readonly void* start;
        private readonly ulong count;

        /// <summary>Points to pinned or native memory, such as a NativeArray's.</summary>
        public Items(T* start, int count)
        {
            this.start = start;
            this.count = checked((ulong)count);
        }

        /// <summary>The items, without copying.</summary>
        public ReadOnlySpan<T> Span => new ReadOnlySpan<T>(start, Count);

        /// <summary>The number of items.</summary>
        public int Count => checked((int)count);

        /// <summary>The item at an index.</summary>
        public ref readonly T this[int index] => ref Span[index];

        /// <summary>Supports foreach without allocating.</summary>
        public Enumerator GetEnumerator() => new Enumerator(this);

        /// <summary>Enumerates the items. Span's own enumerator would need a later C# version and runtime.</summary>
        public struct Enumerator
        {
            private readonly Items<T> items;
            private int index;

            internal Enumerator(Items<T> items) => (this.items, index) = (items, -1);

            /// <summary>The current item.</summary>
            public ref readonly T Current => ref items[index];

            /// <summary>Advances to the next item, if there is one.</summary>
            public bool MoveNext() => ++index < items.Count;
        }
    }

    /// <summary>A string in native memory.</summary>
    [StructLayout(LayoutKind.Sequential)]
    public readonly struct Text
    {
        private readonly IntPtr start;

        internal Text(IntPtr start) => this.start = start;

        /// <summary>Copies the text to a managed string.</summary>
        public override string ToString() => Marshal.PtrToStringUTF8(start) ?? "";
    }

    /// <summary>Owns the lists and strings of a struct that you pass to a call. Dispose of it after the call.</summary>
    public sealed unsafe class Arena : IDisposable
    {
        private readonly List<IntPtr> blocks = new List<IntPtr>();

        /// <summary>Copies items into the arena.</summary>
        public Items<T> Items<T>(params T[] items) where T : unmanaged
        {
            var start = (T*)Allocate(checked(items.Length * sizeof(T)));
            items.AsSpan().CopyTo(new Span<T>(start, items.Length));
            return new Items<T>(start, items.Length);
        }

        /// <summary>Copies a string into the arena.</summary>
        public Text Text(string text)
        {
            if (text.Contains('\0'))
            {
                throw new ArgumentException("The text contains a null character.", nameof(text));
            }
            var bytes = Encoding.UTF8.GetBytes(text + '\0');
            var start = Allocate(bytes.Length);
            Marshal.Copy(bytes, 0, start, bytes.Length);
            return new Text(start);
        }

        /// <summary>Frees all of the arena's memory.</summary>
        public void Dispose()
        {
            blocks.ForEach(Marshal.FreeHGlobal);
            blocks.Clear();
        }

        private IntPtr Allocate(int bytes)
        {
            blocks.Add(Marshal.AllocHGlobal(bytes));
            return blocks[blocks.Count - 1];
        }
    }
}
