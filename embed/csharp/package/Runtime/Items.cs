using System;
using System.Collections.Generic;
using System.Runtime.InteropServices;
using System.Text;

namespace Throng
{
    /// <summary>A list in native memory. One of a frame lasts until the world's next step.</summary>
    [StructLayout(LayoutKind.Sequential)]
    public readonly unsafe struct Items<T> where T : unmanaged
    {
        private readonly void* start;
        private readonly ulong count;

        /// <summary>Points to memory that does not move, such as a NativeArray's.</summary>
        public Items(T* start, int count)
        {
            this.start = start;
            this.count = checked((ulong)count);
        }

        /// <summary>The items, without a copy.</summary>
        public ReadOnlySpan<T> Span => new ReadOnlySpan<T>(start, Count);

        /// <summary>How many there are.</summary>
        public int Count => checked((int)count);

        /// <summary>One of them.</summary>
        public ref readonly T this[int index] => ref Span[index];

        /// <summary>Serves foreach, without garbage.</summary>
        public Enumerator GetEnumerator() => new Enumerator(this);

        /// <summary>A span's own would need a later C# on a later runtime.</summary>
        public struct Enumerator
        {
            private readonly Items<T> items;
            private int index;

            internal Enumerator(Items<T> items) => (this.items, index) = (items, -1);

            /// <summary>The item that it is at.</summary>
            public ref readonly T Current => ref items[index];

            /// <summary>Goes to the next, if there is one.</summary>
            public bool MoveNext() => ++index < items.Count;
        }
    }

    /// <summary>Text in native memory.</summary>
    [StructLayout(LayoutKind.Sequential)]
    public readonly struct Text
    {
        private readonly IntPtr start;

        internal Text(IntPtr start) => this.start = start;

        /// <summary>A copy of it.</summary>
        public override string ToString() => Marshal.PtrToStringUTF8(start) ?? "";
    }

    /// <summary>Holds the lists and texts of a struct that you give. Dispose of it after the call.</summary>
    public sealed unsafe class Arena : IDisposable
    {
        private readonly List<IntPtr> blocks = new List<IntPtr>();

        /// <summary>A copy of some items.</summary>
        public Items<T> Items<T>(params T[] items) where T : unmanaged
        {
            var start = (T*)Allocate(checked(items.Length * sizeof(T)));
            items.AsSpan().CopyTo(new Span<T>(start, items.Length));
            return new Items<T>(start, items.Length);
        }

        /// <summary>A copy of a string.</summary>
        public Text Text(string text)
        {
            if (text.Contains('\0'))
            {
                throw new ArgumentException("The text has a zero character in it.", nameof(text));
            }
            var bytes = Encoding.UTF8.GetBytes(text + '\0');
            var start = Allocate(bytes.Length);
            Marshal.Copy(bytes, 0, start, bytes.Length);
            return new Text(start);
        }

        /// <summary>Frees all that it holds.</summary>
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
